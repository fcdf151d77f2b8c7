// Calls to the REST API as the signed-in user. Paths are relative to /api/v1/.

class ApiError extends Error {
  /** `status` is 0 when no answer came. `fields` maps a field's name to its messages. */
  constructor(status, { code = "unknown", message, fields = {} }) {
    super(message);
    Object.assign(this, { status, code, fields });
  }
}

/** The error that an answer with this status and body stands for. */
export function errorOf(status, body) {
  if (status === 0) {
    return new ApiError(0, {
      code: "offline",
      message: "Oddframe cannot be reached. Check the connection and try again.",
    });
  }
  if (status === 401) {
    return new ApiError(401, { code: "signed_out", message: "You are signed out. Reload the page to sign in again." });
  }
  try {
    return new ApiError(status, JSON.parse(body).error);
  } catch {
    // A proxy in front of the server answers in its own words.
    return new ApiError(status, { message: `The server answered with error ${status}. Try again in a moment.` });
  }
}

/** From the cookie and not the page, since each sign-in, in whichever tab, replaces it. */
export function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "";
}

/** The address of an API path. Empty parameters are left out; an address from a `next` link passes through. */
export function apiUrl(path, params = {}) {
  const url = new URL(path, `${location.origin}/api/v1/`);
  for (const [name, value] of Object.entries(params)) {
    if (value !== null && value !== undefined && value !== "") url.searchParams.set(name, value);
  }
  return url.pathname + url.search;
}

async function request(method, url, body, options = {}) {
  const headers = { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": csrfToken() };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body), ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : errorOf(0);
  });
  const text = await response.text();
  if (!response.ok) throw errorOf(response.status, text);
  return text ? JSON.parse(text) : null;
}

/** Each call resolves to the answer's JSON or throws ApiError. `options` go to fetch: a `signal`, say. */
export const api = {
  get: (path, params, options) => request("GET", apiUrl(path, params), undefined, options),
  delete: (path, params) => request("DELETE", apiUrl(path, params)),
  post: (path, body = {}) => request("POST", apiUrl(path), body),
  put: (path, body) => request("PUT", apiUrl(path), body),
  patch: (path, body) => request("PATCH", apiUrl(path), body),
};
