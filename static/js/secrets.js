// Links, tokens and signing secrets, which the server reveals only once.

import { showDialog } from "./dialogs.js";
import { el, icon } from "./dom.js";

const WORDS = {
  link: {
    title: "Pass this link on",
    label: "Link",
    text: "Whoever opens it sets this user's password. It works once, within three days.",
  },
  token: { title: "Copy the token now", label: "Token", text: "It will not be shown again." },
  secret: {
    title: "Copy the signing secret now",
    label: "Signing secret",
    text: "The receiver checks each message's signature with it. It will not be shown again.",
  },
};

async function copy(button, value) {
  await navigator.clipboard.writeText(value);
  button.replaceChildren(icon("check"), "Copied");
}

/** Shows the secret in an API answer, if it holds one. Resolves once its dialog is closed. */
export async function showSecretOf(answer) {
  const name = Object.keys(WORDS).find((key) => answer?.[key]);
  if (!name) return;
  const { title, label, text } = WORDS[name];
  const input = el("input", { readonly: true, value: answer[name], "aria-label": label });
  // Browsers offer the clipboard only over HTTPS and on this machine. Elsewhere the selected text can still be copied.
  const copier = el("button", { class: "button", type: "button", hidden: !navigator.clipboard }, icon("copy"), "Copy");
  copier.addEventListener("click", () => copy(copier, input.value));
  const field = el("div", { class: "input-row" }, input, copier);
  const closed = showDialog({ title, text, field, buttons: el("button", { class: "button primary" }, "Done") });
  input.select();
  await closed;
}
