/** Calls to the gateway. A failure throws an error whose message can be shown as it is. */

/** @import { Category } from "./types.js" */

export const UNREACHABLE = "The server does not answer. Is Suchlike still running?";

/** @param {string} path @param {RequestInit} [options] */
export async function request(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw options?.signal?.aborted ? error : new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("signedout"));
  throw failure(response.status, await response.text());
}

/** @param {number} status @param {string} body */
function failure(status, body) {
  try {
    return new Error(JSON.parse(body).detail);
  } catch {
    return new Error(status ? `The server answered with status ${status}.` : UNREACHABLE);
  }
}

/** @param {string} path @param {RequestInit} [options] @returns {Promise<any>} */
export async function json(path, options) {
  return (await request(path, options)).json();
}

/** @param {string} id Of an object, or of one of its segments. */
export function objectAddress(id) {
  return `/v1/objects/${encodeURIComponent(id.split("-")[0])}`;
}

/** @param {string} id Of an object or a segment. */
export function thumbnailAddress(id) {
  const segment = id.split("-")[1];
  return `${objectAddress(id)}/thumbnail${segment ? `?segment=${Number(segment)}` : ""}`;
}

/** @returns {Promise<Category[]>} */
export function categories() {
  return json("/v1/categories");
}

/**
 * `fetch` cannot tell how much it has sent.
 * @param {File} file
 * @param {(sent: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function upload(file, onProgress, signal) {
  const [form, call] = [new FormData(), new XMLHttpRequest()];
  form.set("file", file, file.name);
  return new Promise((resolve, reject) => {
    call.upload.onprogress = (event) => onProgress((event.loaded / event.total) * file.size);
    call.onloadend = () =>
      call.status === 202 ? resolve() : reject(failure(call.status, call.responseText));
    signal.onabort = () => call.abort();
    call.open("POST", "/v1/objects");
    call.send(form);
  });
}
