// The files that a page has yet to send. They are noted in the browser's storage, so that a reload can name them.

const PREFIX = "oddframe.unsent.";
// Held for as long as this page lives, so that other tabs can tell its files from abandoned ones.
const thisPage = `${PREFIX}${Math.random()}`;
navigator.locks?.request(thisPage, () => new Promise(() => {}));

export function noteUnsent({ fingerprint, camera, purpose, name }) {
  try {
    localStorage.setItem(PREFIX + fingerprint, JSON.stringify({ fingerprint, camera, purpose, name, page: thisPage }));
  } catch {
    // With the storage full, the upload still goes ahead.
  }
}

export function forgetUnsent({ fingerprint }) {
  localStorage.removeItem(PREFIX + fingerprint);
}

function notesOf(camera) {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return keys.map((key) => JSON.parse(localStorage.getItem(key))).filter((note) => note?.camera === camera);
}

/** Calls `found` with the files, each {fingerprint, purpose, name}, that each page left unsent, once it has gone. */
export function onUnsent(camera, found) {
  for (const page of new Set(notesOf(camera).map((note) => note.page))) {
    const report = () => found(notesOf(camera).filter((note) => note.page === page));
    // Plain HTTP has no locks, except on localhost.
    if (navigator.locks) navigator.locks.request(page, report);
    else report();
  }
}
