// The fields of templates/cameras/clock_offset.html. An offset is the seconds to add to the recorder's times.

export function readOffset({ elements: { hours, minutes, seconds, sign } }) {
  return sign.value * (hours.value * 3600 + minutes.value * 60 + Number(seconds.value)) || 0;
}

export function showOffset({ elements: { hours, minutes, seconds, sign } }, offset) {
  const size = Math.abs(offset);
  hours.value = Math.floor(size / 3600) || "";
  minutes.value = Math.floor(size / 60) % 60 || "";
  seconds.value = Number((size % 60).toFixed(3)) || "";
  sign.value = offset > 0 ? 1 : -1;
}
