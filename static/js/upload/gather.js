// Turns whatever was dropped or picked into the clips to upload.

import { downloadZip } from "../../vendor/client-zip/index.js";

const PICTURE = /\.(bmp|jpe?g|png|tiff?|webp|pgm|ppm)$/i;
const VIDEO = /\.([hx]?26[45]|3gp|asf|avi|dav|flv|hevc|m2?ts|m4v|mkv|mov|mp4|mpe?g|ts|webm|wmv)$/i;
// What recorders and operating systems leave beside footage. Anything else is sent, and the server judges it by content.
const NOT_FOOTAGE = /\.(csv|db|dll|exe|html?|idx|ini|json|log|m|md|pdf|smi|srt|thm|txt|xml)$/i;
// The same frames make the same bytes, however they were copied, so that the server knows them again.
const PACKED_AT = new Date(2000, 0, 1);

/** Files from a file input, each with the path of its folder. */
export function pickedFiles(input) {
  return Array.from(input.files, (file) => ({
    file,
    folder: file.webkitRelativePath.split("/").slice(0, -1).join("/"),
  }));
}

/** Files from a drop, with all those inside dropped folders. Must be called while the event is being handled. */
export async function droppedFiles(dataTransfer) {
  const items = Array.from(dataTransfer.items).filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : [{ file: item.getAsFile(), folder: "" }];
  });
  return (await Promise.all(found)).flat();
}

async function filesIn(directory) {
  const folder = directory.fullPath.slice(1);
  const reader = directory.createReader();
  const found = [];
  // A directory is handed over about a hundred entries at a time.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;) {
    const read = (entry) => new Promise((resolve, reject) => entry.file((file) => resolve({ file, folder }), reject));
    found.push(...(await Promise.all(batch.map((entry) => (entry.isDirectory ? filesIn(entry) : read(entry))))));
  }
  return found.flat();
}

const isHidden = ({ file, folder }) => /(^|\/)(\.|__MACOSX|@eaDir)/.test(`${folder}/${file.name}`);
const isFrame = (file) => PICTURE.test(file.name) && /\d/.test(file.name.replace(PICTURE, ""));
export const byName = new Intl.Collator("en", { numeric: true }).compare;

function singleFile(folder, file) {
  return { name: file.name, folder, size: file.size, modified: file.lastModified, read: async () => file };
}

function packedFrames(folder, frames) {
  frames.sort((a, b) => byName(a.name, b.name));
  const entries = frames.map((file) => ({ input: file, name: file.name, lastModified: PACKED_AT }));
  return {
    name: folder.split("/").at(-1) || `${frames[0].name} to ${frames.at(-1).name}`,
    folder: folder.split("/").slice(0, -1).join("/"),
    size: frames.reduce((sum, file) => sum + file.size, 0),
    modified: frames.reduce((latest, file) => Math.max(latest, file.lastModified), 0),
    read: () => downloadZip(entries).blob(),
  };
}

/**
 * Sorts files into `clips`, each {name, folder, size, modified, read()}, and the names of those `skipped`.
 * The numbered pictures of one folder are one clip, unless they lie beside videos as a recorder's snapshots.
 */
export function clipsAmong(files) {
  const clips = [];
  const skipped = [];
  const shown = files.filter((found) => !isHidden(found));
  shown.sort((a, b) => byName(a.folder, b.folder) || byName(a.file.name, b.file.name));
  for (const [folder, found] of Map.groupBy(shown, ({ folder }) => folder)) {
    const all = found.map(({ file }) => file);
    const frames = all.filter(isFrame);
    const framesAreClip = frames.length > 1 && !(folder && all.some((file) => VIDEO.test(file.name)));
    if (framesAreClip) clips.push(packedFrames(folder, frames));
    for (const file of all.filter((file) => !(framesAreClip && isFrame(file)))) {
      // A file that was chosen by itself is always sent, so that a refusal can name its cause.
      if (folder && (PICTURE.test(file.name) || NOT_FOOTAGE.test(file.name))) skipped.push(file.name);
      else clips.push(singleFile(folder, file));
    }
  }
  return { clips, skipped };
}
