// What all of a camera's pages share.

import { followEvents } from "../regions.js";
import "../actions.js";

export const cameraId = Number(document.getElementById("camera-header").dataset.camera);
export const cameraPath = `cameras/${cameraId}/`;

export const stopFollowing = followEvents((event) => event.camera === cameraId);
