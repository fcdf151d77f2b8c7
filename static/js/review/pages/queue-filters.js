// The queue's filters and order. The address holds them, so that a view can be bookmarked or sent.

const SHOWN = {
  waiting: { verdict: "none" },
  quieted: { quieted: "true" },
  confirmed: { verdict: "confirmed" },
  false_alarm: { verdict: "false_alarm" },
  all: { quieted: "any" },
};

const defaultOf = (field) => (field.options ? field.options[0].value : "");

export class QueueFilters {
  #form;
  #fields;

  constructor(form, onChange) {
    this.#form = form;
    this.#fields = [...form.elements].filter((field) => field.name);
    this.#readAddress();

    const changed = () => {
      if (!form.reportValidity()) return;
      const query = new URLSearchParams(this.#changedFields().map((field) => [field.name, field.value]));
      history.pushState(null, "", query.size ? `?${query}` : location.pathname);
      onChange();
    };
    form.addEventListener("change", () => {
      form.elements.id.value = ""; // the one incident that a link named
      changed();
    });
    form.addEventListener("submit", (event) => event.preventDefault());
    // The event comes before the fields are reset.
    form.addEventListener("reset", () => setTimeout(changed));
    addEventListener("popstate", () => {
      this.#readAddress();
      onChange();
    });
  }

  /** The parameters of the API's incident list. */
  get query() {
    const { show, similar, recorded_after, recorded_before, ...query } = Object.fromEntries(new FormData(this.#form));
    const ordering = query.ordering.replace("recorded_at", "started_at");
    return { ...query, ...SHOWN[show], ordering, after: recorded_after, before: recorded_before };
  }

  /** A key of SHOWN. */
  get show() {
    return this.#form.elements.show.value;
  }

  get showsWaiting() {
    return this.show === "waiting";
  }

  get foldsSimilar() {
    return this.showsWaiting && this.#form.elements.similar.value === "grouped";
  }

  /** The fields that leave incidents out, beyond what the queue does by default. */
  get narrowing() {
    return this.#changedFields().filter((field) => !["ordering", "similar"].includes(field.name));
  }

  /** Whether the list is anything other than all that waits, of every camera or of one. */
  get hidesSome() {
    return this.narrowing.some((field) => field.name !== "camera");
  }

  #changedFields() {
    return this.#fields.filter((field) => field.value !== defaultOf(field));
  }

  #readAddress() {
    const query = new URLSearchParams(location.search);
    for (const field of this.#fields) {
      field.value = query.get(field.name) ?? defaultOf(field);
      if (field.selectedIndex < 0 || !field.validity.valid) field.value = defaultOf(field);
    }
  }
}
