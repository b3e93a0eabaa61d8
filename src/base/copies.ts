// Changed copies. Each gives the original itself when nothing changes, so that `===` tells whether anything did.

export function withMembers<T extends object>(object: T, members: Partial<T>): T {
  for (const name in members) if (members[name] !== object[name]) return { ...object, ...members };
  return object;
}

export function mapItems<T>(items: readonly T[], change: (item: T, index: number) => T): readonly T[] {
  const changed = items.map(change);
  return changed.every((item, index) => item === items[index]) ? items : changed;
}
