// Every command's keys and name, grouped as the help dialog lists them.
// `repeats`: holding the key down runs it again. `once`: a double click on its button runs it once.

export const SHORTCUTS = {
  Incidents: {
    next: { keys: ["J", "ArrowDown"], label: "Next incident" },
    previous: { keys: ["K", "ArrowUp"], label: "Previous incident" },
    tick: { keys: ["X"], label: "Select for a bulk verdict" },
    "open-clip": { keys: ["P"], label: "Open the clip’s page" },
    "copy-link": { keys: ["Y"], label: "Copy a link to this moment" },
    "export-video": { keys: ["E"], label: "Export as an annotated MP4" },
  },
  Verdicts: {
    dismiss: { keys: ["F"], label: "False alarm, and move on", once: true },
    confirm: { keys: ["C"], label: "Confirm, and move on", once: true },
    "dismiss-group": { keys: ["Shift+F"], label: "False alarm, with all similar", once: true },
    "confirm-group": { keys: ["Shift+C"], label: "Confirm, with all similar", once: true },
    note: { keys: ["N"], label: "Write a note" },
    "take-back": { keys: ["R"], label: "Remove the verdict or mark", once: true },
    undo: { keys: ["U", "Ctrl+Z"], label: "Undo" },
  },
  Corrections: {
    "start-here": { keys: ["I"], label: "Start the incident at this frame" },
    "end-here": { keys: ["O"], label: "End the incident at this frame" },
    mark: { keys: ["M"], label: "Start, then end, a missed incident", once: true },
    cancel: { keys: ["Escape"], label: "Cancel the mark or selection" },
  },
  Playback: {
    play: { keys: ["Space"], label: "Play or pause" },
    "frame-back": { keys: ["ArrowLeft", ","], label: "One frame back", repeats: true },
    "frame-on": { keys: ["ArrowRight", "."], label: "One frame on", repeats: true },
    "jump-back": { keys: ["Shift+ArrowLeft"], label: "Jump back", repeats: true },
    "jump-on": { keys: ["Shift+ArrowRight"], label: "Jump on", repeats: true },
    slower: { keys: ["[", "<"], label: "Slower" },
    faster: { keys: ["]", ">"], label: "Faster" },
    loop: { keys: ["L"], label: "Repeat the incident" },
    sound: { keys: ["S"], label: "Sound" },
  },
  Picture: {
    boxes: { keys: ["B"], label: "Boxes" },
    trails: { keys: ["T"], label: "Trails" },
    graph: { keys: ["G"], label: "Graph" },
    four: { keys: ["V"], label: "Four pictures" },
    "full-screen": { keys: ["W"], label: "Full screen" },
  },
  Timeline: {
    "zoom-in": { keys: ["+", "="], label: "Zoom in", repeats: true },
    "zoom-out": { keys: ["-"], label: "Zoom out", repeats: true },
    "zoom-segment": { keys: ["Z"], label: "Zoom to the incident" },
    "zoom-all": { keys: ["0"], label: "Show the whole clip" },
    help: { keys: ["?"], label: "Keyboard shortcuts" },
  },
};
