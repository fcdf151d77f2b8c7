/** Puts each value, as text, in the elements of `root` whose `data-field` names it. */
export function fill(root, values) {
  for (const [name, value] of Object.entries(values)) {
    for (const field of root.querySelectorAll(`[data-field="${name}"]`)) {
      if (field.textContent !== String(value)) field.textContent = value;
    }
  }
}

/** Shows or hides the elements of `root` whose `data-part` names a key of `parts`. */
export function reveal(root, parts) {
  for (const [name, isShown] of Object.entries(parts)) {
    for (const part of root.querySelectorAll(`[data-part="${name}"]`)) part.hidden = !isShown;
  }
}

/** Sets an attribute only if that changes it, so that a picture is not loaded again. */
export function keepAttribute(element, name, value) {
  if (element.getAttribute(name) !== value) element.setAttribute(name, value);
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The parts of an incident's reason, weightiest first, each made to start a line. */
export const reasonsOf = (incident) => incident.reason.split("; ").map(sentence);
