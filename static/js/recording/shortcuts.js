// The keys of the camera's timeline. Those that the clip page has too are the same here.

import { SHORTCUTS } from "../review/common/shortcuts.js";

const usual = Object.assign({}, ...Object.values(SHORTCUTS));
const same = (...names) => Object.fromEntries(names.map((name) => [name, usual[name]]));
const renamed = (name, label) => ({ [name]: { ...usual[name], label } });

export const TIMELINE_SHORTCUTS = {
  "Go to": {
    ...renamed("next", "Next incident"),
    ...renamed("previous", "Previous incident"),
    "next-movement": { keys: ["M"], label: "Next movement" },
    "previous-movement": { keys: ["Shift+M"], label: "Previous movement" },
    "go-to": { keys: ["/"], label: "A typed time" },
    first: { keys: ["Home"], label: "The first footage" },
    latest: { keys: ["End"], label: "The latest footage" },
    ...same("open-clip", "copy-link"),
  },
  Playback: same("play", "frame-back", "frame-on", "jump-back", "jump-on", "slower", "faster", "sound"),
  Verdicts: {
    ...renamed("dismiss", "False alarm"),
    ...renamed("confirm", "Confirm"),
    ...renamed("take-back", "Remove the verdict"),
    ...same("note", "undo"),
  },
  Stretch: {
    select: { keys: ["X"], label: "Select a stretch", once: true },
    ...renamed("start-here", "Start it at this frame"),
    ...renamed("end-here", "End it at this frame"),
    ...renamed("cancel", "Clear it"),
  },
  Picture: same("boxes", "trails", "full-screen"),
  Timeline: {
    ...same("zoom-in", "zoom-out"),
    earlier: { keys: ["PageUp"], label: "Look earlier", repeats: true },
    later: { keys: ["PageDown"], label: "Look later", repeats: true },
    ...renamed("zoom-segment", "Zoom to the stretch or incident"),
    ...renamed("zoom-all", "Show all footage"),
    ...same("help"),
  },
};
