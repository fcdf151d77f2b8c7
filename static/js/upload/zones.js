// A camera's drop zones. The document gets "uploading", with the purpose, when files are given to one.

import { cameraId } from "../camera/common.js";
import { onFootage } from "./dropping.js";
import { UploadPanel } from "./panel.js";

const uploads = new UploadPanel({
  element: document.getElementById("uploads"),
  camera: cameraId,
});

onFootage((found, purpose) => {
  uploads.add(found, purpose);
  document.dispatchEvent(new CustomEvent("uploading", { detail: purpose }));
});
