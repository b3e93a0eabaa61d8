// Which key of the mocks a request falls under.

import { cached } from '../../base/lists.js';
import type { Request } from '../../traffic/http/types.js';
import { apiMockFor } from '../../traffic/providers/mocks.js';
import { isCatchAll, parseRoute, type Route, routeMatches, specificity } from './route.js';
import { MODEL_KEY, type Mocks } from './types.js';

const routesByMocks = new WeakMap<Mocks, { key: string; route: Route }[]>();

/** The `METHOD URL-glob` keys, the most specific first. */
export function routesOf(mocks: Mocks): { key: string; route: Route }[] {
  return cached(routesByMocks, mocks, () => {
    const routes = [...mocks.keys()].flatMap((key) => {
      const route = parseRoute(key);
      return route ? [{ key, route }] : [];
    });
    return routes.sort((a, b) => specificity(b.route) - specificity(a.route));
  });
}

/** A URL is more specific than the action type, unless the glob is a catch-all. */
export function mockKeyFor(mocks: Mocks, request: Request): string | undefined {
  const match = routesOf(mocks).find(({ route }) => routeMatches(route, request));
  const named = match && !isCatchAll(match.route);
  return !named && mocks.has(MODEL_KEY) && apiMockFor(request) ? MODEL_KEY : match?.key;
}
