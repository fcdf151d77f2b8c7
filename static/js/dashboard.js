// The list of cameras.

import { api } from "./api.js";
import { onSubmit } from "./dialogs.js";
import { on } from "./dom.js";
import { followEvents } from "./regions.js";
import { attempt } from "./toast.js";

const open = (camera) => location.assign(`/cameras/${camera.id}/`);

const form = document.getElementById("new-camera-form");
if (form) onSubmit(form, async ({ name }) => open(await api.post("cameras/", { name })));

on("click", "#start-demo", (button) => attempt(button, async () => open(await api.post("demo/"))));

followEvents();
