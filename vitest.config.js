import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/**/*.test.{js,ts}'],
    exclude: ['tests/interop/**', 'tests/fixtures/**'],
    setupFiles: ['tests/support/setup.js'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
