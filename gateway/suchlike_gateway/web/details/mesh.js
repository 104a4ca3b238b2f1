/** Draws the triangles of a binary STL with WebGL 2, shaded as the thumbnails are. */

const HEADER_BYTES = 84;
const FACET_BYTES = 50;
const NORMAL_BYTES = 12;

const VERTEX_SHADER = `#version 300 es
in vec3 corner;
uniform vec2 turn, scale;
out vec3 place;
void main() {
  vec2 c = cos(turn), s = sin(turn);
  vec3 p = vec3(c.x * corner.x - s.x * corner.z, corner.y, s.x * corner.x + c.x * corner.z);
  place = vec3(p.x, c.y * p.y - s.y * p.z, s.y * p.y + c.y * p.z);
  float nearness = 1.0 - 0.2 * place.z;
  gl_Position = vec4(place.xy * scale, -0.5 * place.z, nearness);
}`;

// Files wind their faces either way, so the normal comes from how the surface runs on screen.
const FRAGMENT_SHADER = `#version 300 es
precision highp float;
in vec3 place;
out vec4 colour;
void main() {
  vec3 normal = normalize(cross(dFdx(place), dFdy(place)));
  float key = max(dot(normal, normalize(vec3(-0.45, 0.7, 0.6))), 0.0);
  float light = 0.16 + 0.58 * key + 0.26 * abs(normal.z);
  vec3 lit = mix(vec3(0.09, 0.15, 0.27), vec3(0.62, 0.76, 0.93), light);
  colour = vec4(lit + 0.16 * pow(key, 12.0), 1.0);
}`;

/** The corners of every triangle, centred and scaled to fit a ball of radius 1. @param {ArrayBuffer} stl */
function cornersOf(stl) {
  const view = new DataView(stl);
  const corners = new Float32Array(view.getUint32(HEADER_BYTES - 4, true) * 9);
  const [low, high] = [Array(3).fill(Infinity), Array(3).fill(-Infinity)];
  for (let at = 0; at < corners.length; at++) {
    const facet = HEADER_BYTES + Math.floor(at / 9) * FACET_BYTES;
    corners[at] = view.getFloat32(facet + NORMAL_BYTES + (at % 9) * 4, true);
    low[at % 3] = Math.min(low[at % 3], corners[at]);
    high[at % 3] = Math.max(high[at % 3], corners[at]);
  }
  const centred = corners.map((value, at) => value - (low[at % 3] + high[at % 3]) / 2);
  let radius = 0;
  for (let at = 0; at < centred.length; at += 3) {
    radius = Math.max(radius, Math.hypot(centred[at], centred[at + 1], centred[at + 2]));
  }
  return centred.map((value) => value / radius);
}

/** @param {HTMLCanvasElement} canvas @param {ArrayBuffer} stl */
export function meshRenderer(canvas, stl) {
  const gl = canvas.getContext("webgl2");
  if (!gl) throw new Error("This browser has no WebGL 2, so the model cannot be turned.");
  const [program, corners] = [gl.createProgram(), cornersOf(stl)];
  for (const [type, source] of new Map([
    [/** @type {number} */ (gl.VERTEX_SHADER), VERTEX_SHADER],
    [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
  ])) {
    const shader = /** @type {WebGLShader} */ (gl.createShader(type));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);

  gl.useProgram(program);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, corners, gl.STATIC_DRAW);
  gl.enableVertexAttribArray(0);
  gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
  gl.enable(gl.DEPTH_TEST);

  return {
    /** Angles are in radians. @param {{around: number, above: number, zoom: number}} camera */
    draw({ around, above, zoom }) {
      const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
        Math.round(side * devicePixelRatio),
      );
      if (canvas.width !== width || canvas.height !== height)
        Object.assign(canvas, { width, height });
      const side = zoom * Math.min(width, height);
      gl.viewport(0, 0, width, height);
      gl.uniform2f(gl.getUniformLocation(program, "turn"), around, above);
      gl.uniform2f(gl.getUniformLocation(program, "scale"), side / width, side / height);
      gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
      gl.drawArrays(gl.TRIANGLES, 0, corners.length / 3);
    },
    /** A page may hold only a few contexts. */
    release: () => gl.getExtension("WEBGL_lose_context")?.loseContext(),
  };
}
