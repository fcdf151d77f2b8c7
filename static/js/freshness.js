// Whether the page still shows the present, and the banner that says so when it does not.

// A drop that mends within this time is not worth a banner.
const GRACE_MS = 1500;
const TIMEOUT_MS = 15_000;
// Gravest first. base.html has the words for each.
const TROUBLES = ["gone", "signed-out", "unreachable"];

const root = document.documentElement;
const troubles = new Map();
let timer = null;

function show() {
  timer = null;
  const gravest = TROUBLES.find((trouble) => [...troubles.values()].includes(trouble));
  root.toggleAttribute("data-stale", troubles.has("page"));
  for (const words of document.querySelectorAll("[data-trouble]")) words.hidden = words.dataset.trouble !== gravest;
}

/** Notes what keeps `source`, a socket's path or "page", from being live. Without `trouble`, it is live again. */
export function report(source, trouble) {
  if (trouble) troubles.set(source, trouble);
  else if (!troubles.delete(source)) return;
  if (troubles.size) return void (timer ??= setTimeout(show, GRACE_MS));
  clearTimeout(timer);
  show();
}

/** A new copy of this page as {page}, or else the {trouble} with getting one. */
export async function fetchPage() {
  const outcome = await fetchCopy().catch(() => ({ trouble: "unreachable" }));
  // Someone else has signed in, in another tab. What is done here would be done in their name.
  if (outcome.page && outcome.page.documentElement.dataset.user !== root.dataset.user) location.reload();
  return outcome;
}

async function fetchCopy() {
  const options = { redirect: "manual", cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MS) };
  const response = await fetch(location.href, { headers: { Accept: "text/html" }, ...options });
  if (response.type === "opaqueredirect") return { trouble: "signed-out" };
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // While the server is away, a proxy may answer in its place, with any status.
  if (!("user" in page.documentElement.dataset)) return { trouble: "unreachable" };
  if (response.ok) return { page };
  return { trouble: [403, 404].includes(response.status) ? "gone" : "unreachable" };
}
