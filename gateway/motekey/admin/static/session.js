// The token, which lasts as long as the tab, and what its holder may do.

const ROLES = ["viewer", "operator", "admin"];

let role = null;

export const token = () => sessionStorage.getItem("token");

export const keepToken = (secret) => sessionStorage.setItem("token", secret);

export function noteRole(granted) {
  role = granted;
}

// Only to decide what to offer: the gateway checks every request itself.
export const may = (needed) => ROLES.indexOf(role) >= ROLES.indexOf(needed);

// Loading the page anew leaves nothing of the site in it.
export function signOut(why = "") {
  sessionStorage.removeItem("token");
  sessionStorage.setItem("why", why);
  location.reload();
}

export function takeWhySignedOut() {
  const why = sessionStorage.getItem("why") ?? "";
  sessionStorage.removeItem("why");
  return why;
}
