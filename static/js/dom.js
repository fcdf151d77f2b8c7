// Building elements. Children that are strings become text, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.replace(/^on/, ""), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

/** el("button", { class: "button", onclick: save, disabled: false }, icon("check"), "Save") */
export function el(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function icon(name) {
  const href = `${document.documentElement.dataset.icons}#${name}`;
  return svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href }));
}

/** The value that a template passed with json_script. */
export function pageData(id) {
  return JSON.parse(document.getElementById(id).textContent);
}

/** Handles `type` events on whatever matches `selector`, now or later: handler(element, event). */
export function on(type, selector, handler) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handler(element, event);
  });
}

/** Resolves at the next event on `target` of one of these `types`, or after `ms` if that is given. */
export async function nextEvent(target, types, ms) {
  const listening = new AbortController();
  await new Promise((resolve) => {
    if (ms) setTimeout(resolve, ms);
    for (const type of types) target.addEventListener(type, resolve, listening);
  });
  listening.abort();
}
