// Draws label pictures at the screen's resolution, so the cost does not depend on the photo's size
// and outlines are crisp at any zoom.

const MAX_PIXELS = 2.5e6;
const [LIGHT, DARK] = new Uint32Array(Uint8Array.of(255, 255, 255, 255, 0, 0, 0, 170).buffer);

/** The label 0 is left clear. */
export function drawLabels(canvas, view, size, labels, classes, { opacity, outlined }) {
  const { clientWidth, clientHeight } = view.stage;
  const density = Math.min(devicePixelRatio, Math.sqrt(MAX_PIXELS / (clientWidth * clientHeight)));
  const width = (canvas.width = Math.round(clientWidth * density));
  const height = (canvas.height = Math.round(clientHeight * density));
  if (!labels || !width || !height) return;

  const [left, columns] = sampled(width, density, view.x, view.scale, size.width);
  const [top, rows] = sampled(height, density, view.y, view.scale, size.height);
  if (!columns.length || !rows.length) return;
  const seen = new Uint8Array(columns.length * rows.length);
  for (let y = 0, at = 0; y < rows.length; y++) {
    const start = rows[y] * size.width;
    for (let x = 0; x < columns.length; x++) seen[at++] = labels[start + columns[x]];
  }

  const picture = new ImageData(columns.length, rows.length);
  const pixels = new Uint32Array(picture.data.buffer), fills = inks(classes, opacity);
  for (let at = 0; at < seen.length; at++) pixels[at] = fills[seen[at]];
  if (outlined) outline(pixels, seen, columns.length);
  canvas.getContext("2d").putImageData(picture, left, top);
}

/** Along one axis: the first screen pixel on the photo, and the photo's pixel under each from there. */
function sampled(count, density, offset, scale, side) {
  const places = Int32Array.from({ length: count }, (_, at) => Math.floor(((at + 0.5) / density - offset) / scale));
  return [places.findIndex((place) => place >= 0), places.filter((place) => place >= 0 && place < side)];
}

/** Light beside dark shows on any photo. */
function outline(pixels, seen, width) {
  for (let start = 0; start < seen.length; start += width) {
    const below = start + width < seen.length ? width : 0;
    for (let at = start; at < start + width - 1; at++) {
      if (seen[at] === seen[at + 1] && seen[at] === seen[at + below]) continue;
      pixels[at + 1] = pixels[at + below] = DARK;
      pixels[at] = LIGHT;
    }
  }
}

function inks(classes, opacity) {
  const bytes = new Uint8ClampedArray(4 * 256);
  for (const { id, colour } of classes) {
    bytes.set([...colour.match(/\w\w/g).map((hex) => parseInt(hex, 16)), 255 * opacity], 4 * id);
  }
  return new Uint32Array(bytes.buffer);
}
