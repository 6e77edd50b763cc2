// Requests to the host. Paths, parameters and bodies are checked against its OpenAPI document.

import { redraw } from "../ui/state.js";

// Relative to this page, since the host may be mounted under a prefix.
const ROOT = new URL("..", location.href).pathname.slice(0, -1);
const TOKEN = `meshkit.token${ROOT}`;

export const CHANGED = "This has changed elsewhere meanwhile. Check it, then try again.";

export class HostError extends Error {
  /** The name of meshkit's own error behind it, if any. @type {unknown} */
  type;

  /**
   * @param {string} message
   * @param {number} status 0 if there was no reply.
   * @param {string} [code]
   * @param {Record<string, string>} [fields] What is wrong with each, by its name in the request.
   */
  constructor(message, status, code, fields) {
    super(message);
    this.status = status;
    this.code = code;
    this.fields = fields;
  }

  /** Whether the same request may well succeed later. */
  get passing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

/** The half of the credential that isn't the cookie. */
export const token = {
  get: () => localStorage.getItem(TOKEN),
  /** @param {string | null} value */
  set(value) {
    if (value) localStorage.setItem(TOKEN, value);
    else localStorage.removeItem(TOKEN);
    redraw();
  },
};

/** They go with every request. @type {Record<string, string>} */
export const standingHeaders = {};

/** Fills in the path, and makes a query of the other parameters. @param {string} path @param {unknown} params */
export function address(path, params) {
  const query = new URLSearchParams();
  let filled = path;
  for (const [name, value] of Object.entries(params ?? {})) {
    const slot = `{${name}}`;
    if (path.includes(slot)) filled = filled.replace(slot, encodeURIComponent(value));
    else for (const item of [value ?? []].flat()) query.append(name, item);
  }
  return `${ROOT}${filled}${query.size ? `?${query}` : ""}`;
}

/** A successful response, or a `HostError`. @param {string} url @param {RequestInit} [options] */
export async function request(url, options) {
  const sent = token.get();
  const headers = { "x-csrf-token": sent ?? "", ...standingHeaders, ...options?.headers };
  const response = await fetch(url, { cache: "no-store", ...options, headers }).catch(() => {
    throw new HostError("The host doesn't answer. Check that it is running.", 0);
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const signedOut = response.status === 401 && !url.endsWith("/sign-in");
  if (signedOut && sent === token.get()) token.set(null);
  throw refusal(response, body);
}

/** @param {Response} response @param {Partial<Wire["ErrorBody"]>} body */
function refusal({ status, statusText }, { error = statusText, code, details }) {
  const { issues, field, currentVersion, type } = details ?? {};
  // A remedy that names a route is for programs.
  const reason = error.replace(/; [^;]*\b(GET|POST|PUT|PATCH|DELETE) \/v1\S*$/, "");
  const fields = field
    ? { [`${field}`]: reason.replace(/^./, (first) => first.toUpperCase()) }
    : {};
  const told = (Array.isArray(issues) ? issues : []).map((issue) => {
    const [path, problem] = issue.split(/: (.*)/s);
    const names = path
      .split(".")
      .filter((name) => /^[a-z]\w*$/.test(name))
      .slice(1);
    for (const name of names) fields[name] ??= `This ${problem}.`;
    return `${names.at(-1) ?? "the request"} ${problem}`;
  });
  const stale = status === 412 || currentVersion !== undefined;
  const message = stale ? CHANGED : told.join("; ") || reason;
  return Object.assign(new HostError(message, status, code, fields), { type });
}

/**
 * @template {Method} M
 * @template {Route<M>} P
 * @param {M} method
 * @param {P} path
 * @param {Params<M, P>} params
 * @param {Sent<M, P>} [body]
 * @param {string | Record<string, string>} [key] An idempotency key, which makes it safe to send
 *   again, or else the headers in full.
 * @returns {Promise<Reply<M, P>>}
 */
export async function call(method, path, params, body, key) {
  const response = await request(address(path, params), {
    method: method.toUpperCase(),
    headers: {
      "content-type": "application/json",
      ...(typeof key === "string" ? { "idempotency-key": key } : key),
    },
    body: body && JSON.stringify(body),
  });
  return response.status === 204 ? /** @type {never} */ (undefined) : response.json();
}

/** The header that lets a change through only at the version which was read. @param {{updatedAt: string}} record */
export const unchanged = ({ updatedAt }) => ({ "if-match": `"${updatedAt}"` });

export function idempotencyKey() {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(12)), (n) =>
    (n % 36).toString(36),
  );
  return `idem_${digits.join("")}`;
}

/** The parameters by which a runtime's routes name it. @param {{id: string, sessionId: string}} runtime */
export const about = (runtime) => ({
  runtime_id: runtime.id,
  transcriptTargetId: runtime.sessionId,
});
