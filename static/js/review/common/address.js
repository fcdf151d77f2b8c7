/** Changes these parameters of the page's address, without a step in its history. An empty one is removed. */
export function setInAddress(parameters) {
  const url = new URL(location);
  for (const [name, value] of Object.entries(parameters)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(null, "", url);
}
