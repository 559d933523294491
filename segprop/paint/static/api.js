// Requests to the server. Paths are relative, so they carry the token in the page's address.

export async function get(path, query = {}, signal = undefined) {
  return request(`${path}?${new URLSearchParams(query)}`, { signal });
}

export async function post(path, body) {
  return request(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
}

export async function runsOf(response) {
  return new Uint32Array(await response.arrayBuffer());
}

async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("segprop paint does not answer; see the terminal that it runs in");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}
