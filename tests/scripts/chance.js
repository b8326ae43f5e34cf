/** Seeded chance, for the scripts' property tests. */

export function* trials(count) {
  for (let seed = 1; seed <= count; seed++) {
    let state = (seed * 2654435761) % 2147483647;
    const below = (limit) => {
      state = (state * 48271) % 2147483647;
      return state % limit;
    };
    const many = (most, make) => Array.from({ length: below(most + 1) }, (_, place) => make(place));
    yield { seed, below, many, pick: (items) => items[below(items.length)] };
  }
}

export const pairsOf = (items) => items.flatMap((one, place) => items.slice(0, place).map((other) => [one, other]));
