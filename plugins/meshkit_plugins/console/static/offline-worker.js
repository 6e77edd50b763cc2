// Shows offline.html when the installed app is opened with no host. Nothing else is ever cached.

const FILES = ["offline.html", "styles/base.css", "icon.svg"];

/** @typedef {Event & {waitUntil(work: Promise<unknown>): void}} Lasting */
/** @typedef {Event & {request: Request, respondWith(reply: Promise<Response>): void}} Fetching */

addEventListener("install", (event) => {
  /** @type {Lasting} */ (event).waitUntil(
    caches.open("offline").then((kept) => kept.addAll(FILES)),
  );
});

addEventListener("fetch", (untyped) => {
  const event = /** @type {Fetching} */ (untyped);
  const { mode, url } = event.request;
  const standIn = mode === "navigate" ? FILES[0] : FILES.find((file) => url.endsWith(file));
  if (!standIn) return;
  const kept = async () => (await caches.match(standIn)) ?? Response.error();
  event.respondWith(fetch(event.request).catch(kept));
});
