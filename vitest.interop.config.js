import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['tests/interop/**/*.test.js'],
    setupFiles: ['tests/support/setup.js'],
    testTimeout: 240_000,
    hookTimeout: 240_000,
  },
});
