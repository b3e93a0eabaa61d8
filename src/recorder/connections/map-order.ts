import { formatPath, updateAt } from '../../base/json/path.js';
import { writeJson } from '../../base/json/write.js';
import { yamlQuoted } from '../../base/text.js';
import { jsonOf } from '../../traffic/connections/api.js';
import type { Doubt } from '../../traffic/match/doubt.js';
import type { TwoWayMessage } from '../../traffic/messages/types.js';
import { reorderings } from '../../traffic/protobuf/map-order.js';
import type { ClientChannel } from './channel.js';
import { messageRequest } from './messages.js';

/** For a gRPC message that matches its recording, but may have a list in another order. */
export function doubtsOfMapOrder(
  { parts, arrival }: ClientChannel,
  recorded: TwoWayMessage,
  sent: TwoWayMessage,
): Doubt[] {
  const [was = null, is = null] = [jsonOf(recorded), jsonOf(sent)];
  return reorderings(was, is).flatMap(({ path, ...orders }) => {
    // With the keys as a list in the field's place, the masks show whether their order is to count.
    const keyWith = (keys: string[]): string => {
      const request = messageRequest(arrival.parsed.request, writeJson(updateAt(was, path, () => keys)));
      return parts.context.matcher.key(parts.redactor.request(request)).masked;
    };
    if (keyWith(orders.recorded) === keyWith(orders.sent)) return [];
    const mask = `mask: [{path: ${yamlQuoted(formatPath(path).replace(/\[\d+\]/g, '[*]'))}, unordered: true}]`;
    return {
      place: formatPath(path),
      why: 'its entries came in another order. They were taken for a map, and may be a list.',
      setting: `Give --descriptor-set. Or, if the order means nothing, put "${mask}" in erdo-proxy.yaml.`,
    };
  });
}
