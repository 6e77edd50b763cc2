// Files that go with a message. Whatever one claims to be, it shows only as text or as pixels.

import { address, request } from "../../host/http.js";
import { query } from "../../host/queries.js";
import { button } from "../../ui/controls.js";
import { openDialog } from "../../ui/dialogs.js";
import { h } from "../../ui/dom.js";
import { formatted } from "../../ui/formatted.js";
import { icon } from "../../ui/icons.js";
import { loaded } from "../../ui/parts.js";
import { keep } from "../../ui/state.js";
import { fileSize } from "../../ui/words.js";

const PICTURES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LONGEST_PREVIEW = 1_000_000;
const LARGEST_UPLOAD = 20 * 1024 * 1024;

/** @param {string} sessionId @param {Wire["Attachment"]} file */
export function attachmentChip(sessionId, file) {
  const onclick = () =>
    openDialog({ title: file.name, wide: true, body: () => preview(sessionId, file) });
  return h(
    "button.chip",
    { key: file.id, type: "button", onclick },
    icon("file"),
    h("span.clip", null, file.name),
    h("small", null, fileSize(file.size)),
  );
}

/** @param {string} session_id @param {Wire["Attachment"]} file */
function preview(session_id, { id, name, mime, size }) {
  const picture = PICTURES.includes(mime);
  const load = async () => {
    const url = address("/v1/sessions/{session_id}/attachments/{attachment_id}", {
      session_id,
      attachment_id: id,
    });
    const blob = new Blob([await (await request(url)).blob()], {
      type: picture ? mime : "application/octet-stream",
    });
    return { blob, text: picture || size > LONGEST_PREVIEW ? undefined : await blob.text() };
  };
  return loaded(query(id, load, "once"), ({ blob, text }) => {
    const href = keep(`blob ${id}`, (signal) => {
      const made = URL.createObjectURL(blob);
      signal.onabort = () => URL.revokeObjectURL(made);
      return made;
    });
    const save = () => Object.assign(document.createElement("a"), { href, download: name }).click();
    const content = picture
      ? h("img.picture", { src: href, alt: name })
      : text === undefined || text.includes("\0")
        ? h("p.muted", null, "This file has no preview.")
        : formatted(id, name.endsWith(".md") ? "markdown" : "record", text);
    return [
      h("div.dialog-body", { tabindex: 0 }, content),
      h(
        "footer",
        null,
        h("span.grow.muted", null, `${mime} · ${fileSize(size)}`),
        button({ label: "Download", icon: "down", run: save }),
      ),
    ];
  });
}

/** @param {File[]} files @returns {Promise<Wire["Upload"][]>} */
export async function uploads(files) {
  // The host would refuse them too, but only after the browser had read them all into memory.
  if (files.reduce((all, file) => all + file.size, 0) > LARGEST_UPLOAD) {
    throw new Error("The files of one message may have 20 MiB together.");
  }
  const encoded = async (/** @type {File} */ file) => ({
    name: file.name,
    mime: file.type || undefined,
    dataBase64: await base64(file),
  });
  return Promise.all(files.map(encoded));
}

/** @param {File} file @returns {Promise<string>} */
const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(`${reader.result}`.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} can't be read.`));
    reader.readAsDataURL(file);
  });
