// The helper that the docs give for `go test`, as it stands there.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { erdo, folder, ROOT } from '../support/cli.js';
import { API, countingOrigin, recorded } from '../testing/support.js';

const [, HELPER] = /```go\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/reference/runners.md'), 'utf8'));
const TESTS = `package billing

import ("io"; "os"; "testing")

func TestOrders(t *testing.T) {
	for _, name := range []string{"one", "two"} {
		name := name
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client := cassette(t)
			for _, path := range []string{name, name + os.Getenv("EDIT_" + name)} {
				reply, err := client.Get("${API}/" + path)
				if err != nil { t.Fatal(err) }
				io.Copy(io.Discard, reply.Body)
			}
		})
	}
}
`;

test('parallel Go tests each have a cassette, and a miss fails only its own', async () => {
  const origin = await countingOrigin();
  const cwd = folder({ 'go.mod': 'module billing\n\ngo 1.19\n', 'cassette_test.go': HELPER, 'a_test.go': TESTS });
  const goTest = (flags, env) => erdo(['run', ...flags, '--', 'go', 'test', '-count=1', './...'], { cwd, env });
  expect(await goTest(origin.flags)).toMatchObject({ status: 0 });
  const cassettes = recorded(cwd);
  expect(Object.values(cassettes).sort()).toEqual([
    ['/one', '/one'],
    ['/two', '/two'],
  ]);
  expect(Object.keys(cassettes).join()).toMatch(/^billing\/testorders-one.*,billing\/testorders-two/);
  await origin.stop();
  expect(await goTest(['--offline'])).toMatchObject({ status: 0 });
  const { status, stdout } = await goTest(['--offline'], { EDIT_two: '/more' });
  expect([status, stdout.match(/FAIL: TestOrders\/\w+/g)]).toEqual([1, ['FAIL: TestOrders/two']]);
  expect(stdout).toContain('{+/more+}');
});
