/** Requests to the server, with the token from the link that it printed. */

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** Keep the link's token for other tabs, and take it out of the address bar. */
export function takeToken(): void {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.hash);
}

type Query = Record<string, string | number | boolean | null | undefined>;

export function get<T>(route: string, query: Query = {}, signal?: AbortSignal): Promise<T> {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return request(`${route}?${search}`, { signal });
}

export function post<T>(route: string, body: unknown = {}, signal?: AbortSignal): Promise<T> {
  return request(route, { method: "POST", body: JSON.stringify(body), signal });
}

export function put<T>(route: string, body: unknown): Promise<T> {
  return request(route, { method: "PUT", body: JSON.stringify(body) });
}

async function request<T>(route: string, init: RequestInit): Promise<T> {
  const headers = {
    authorization: `Bearer ${localStorage.getItem("token") ?? ""}`,
    "content-type": "application/json",
  };
  const response = await fetch(`/api/${route}`, { ...init, headers }).catch((error: unknown) => {
    throw init.signal?.aborted ? error : new Refusal("rowmill ui is not running", 0);
  });
  if (response.ok) return (await response.json()) as T;
  const { detail } = (await response.json().catch(() => ({}))) as { detail?: unknown };
  const fallback = "the server failed; the terminal that runs it shows why";
  throw new Refusal(typeof detail === "string" ? detail : fallback, response.status);
}
