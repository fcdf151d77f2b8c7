// Websockets that come back by themselves.

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 8000;

/**
 * Keeps a socket to `path` open until `close()` is called on what this returns.
 * `onMessage` gets parsed JSON and `onBinary` a Blob. `onOpen` and `onDown` run each time the socket opens or drops.
 */
export function connect(path, { onMessage, onBinary, onOpen, onDown }) {
  let socket;
  let timer;
  let delay = FIRST_RETRY_MS;

  function open() {
    socket = new WebSocket(location.origin.replace(/^http/, "ws") + path);
    socket.onopen = () => {
      delay = FIRST_RETRY_MS;
      onOpen?.();
    };
    socket.onmessage = ({ data }) => (typeof data === "string" ? onMessage?.(JSON.parse(data)) : onBinary?.(data));
    socket.onclose = ({ code }) => {
      // The server closes with a code of its own when access has ended, and asking again would not help.
      if (code >= 4000) return;
      onDown?.();
      timer = setTimeout(open, delay);
      delay = Math.min(delay * 2, LONGEST_RETRY_MS);
    };
  }

  open();
  return {
    close() {
      clearTimeout(timer);
      socket.onclose = socket.onmessage = null;
      socket.close();
    },
  };
}

const listeners = [];

/**
 * Calls `listener` with each message of /ws/events/, over one socket for the whole page.
 * It also gets {type: "connected"} whenever the socket opens, since messages may have been missed,
 * and {type: "disconnected"} when it drops.
 */
export function onEvent(listener) {
  if (listeners.push(listener) > 1) return;
  const tell = (event) => listeners.forEach((each) => each(event));
  connect("/ws/events/", {
    onMessage: tell,
    onOpen: () => tell({ type: "connected" }),
    onDown: () => tell({ type: "disconnected" }),
  });
}
