// One of a camera's settings, as a page edits it. Saving never overwrites a change made elsewhere without a question.

import { api } from "../api.js";
import { confirmAction } from "../dialogs.js";
import { pageData } from "../dom.js";
import { refreshRegions } from "../regions.js";
import { toast } from "../toast.js";
import { cameraPath } from "./common.js";

export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export class Setting {
  /** `read` and `show` get and set the value in the page's controls. `inWords` names a value in a question. */
  constructor(name, { read, show, inWords }) {
    Object.assign(this, { name, read, show, inWords });
    this.saved = this.#current;
    document.addEventListener("regionsrefreshed", () => {
      if (!this.isEdited && !isSame(this.#current, this.saved)) this.reset();
    });
  }

  get #current() {
    return pageData("saved-settings")[this.name];
  }

  get isEdited() {
    return !isSame(this.read(), this.saved);
  }

  reset() {
    this.saved = this.#current;
    this.show(this.saved);
  }

  async save(message) {
    const { name, saved: seen } = this;
    const mine = this.read();
    try {
      this.saved = (await api.patch(cameraPath, { [name]: mine, seen: { [name]: seen } }))[name];
    } catch (error) {
      const theirs = error.status === 409 ? (await api.get(cameraPath))[name] : seen;
      if (isSame(theirs, seen)) throw error;
      return this.resolve({ seen, mine, theirs, message });
    }
    this.show(this.saved);
    if (message) toast(message, { tone: "good" });
    await refreshRegions();
  }

  /** The setting was changed elsewhere while it was being edited here. */
  async resolve({ mine, theirs, message }) {
    const replace = await confirmAction({
      title: "This was changed elsewhere",
      text: `It is now ${this.inWords(theirs)}, and you chose ${this.inWords(mine)}.`,
      action: "Replace with mine",
      cancel: "Keep theirs",
    });
    this.saved = theirs;
    this.show(replace ? mine : theirs);
    if (replace) await this.save(message);
  }
}
