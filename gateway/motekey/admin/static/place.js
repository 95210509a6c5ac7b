// Where the operator is. It is all in the address, so a reload, Back and a shared link keep it.

export function query(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value].flat().filter((one) => one !== "" && one != null).map((one) => [name, one])
  );
  return new URLSearchParams(pairs);
}

export const here = () => new URLSearchParams(location.hash.slice(1));

export const address = (parameters) => `#${query(parameters)}`;

// The present address with some changes. A change to null takes a parameter out.
export function nearby(changes) {
  const place = here();
  const kept = [...place.keys()].map((name) => [name, place.getAll(name)]);
  return address({ ...Object.fromEntries(kept), ...changes });
}

export function go(to) {
  location.hash = to;
}
