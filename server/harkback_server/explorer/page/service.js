// Calls to the service, through the explorer's own server.

const given = new URLSearchParams(location.hash.slice(1));
if (given.has("token")) {
  // Out of the address bar, so that it is not copied along with a link or a screenshot.
  sessionStorage.setItem("token", given.get("token"));
  sessionStorage.setItem("onlyUser", given.get("user") ?? "");
  history.replaceState(null, "", "/");
}

export const onlyUser = sessionStorage.getItem("onlyUser") ?? "";
export const session = { userId: onlyUser };

export async function send(method, request) {
  const response = await fetch(`/calls/${method}`, {
    method: "POST",
    headers: { "X-Token": sessionStorage.getItem("token") ?? "" },
    body: JSON.stringify(request),
  }).catch(() => {
    throw new Error("The explorer has stopped. Run `harkback explore` again.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function call(method, request = {}) {
  return send(method, { ...request, userId: session.userId });
}

// For a part of the page that shows one answer: the result says whether no later request has begun.
export function latestOnly() {
  let count = 0;
  return () => {
    const [mine, userId] = [++count, session.userId];
    return () => mine === count && userId === session.userId;
  };
}
