// Runs a WASI program: node wasi.mjs PROGRAM.wasm ARGUMENT..
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
const wasi = new WASI({ version: "preview1", args, returnOnExit: true });
// Debian's wasi-libc predates the pthread stubs that Rust's std links to. These do as those do.
const ENOTSUP = 58;
const env = { pthread_create: () => ENOTSUP };
for (const name of ["attr_init", "attr_setstacksize", "attr_destroy", "join", "detach"]) {
  env[`pthread_${name}`] = () => 0;
}
const imports = { env, wasi_snapshot_preview1: wasi.wasiImport };
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), imports);
process.exitCode = wasi.start(instance);
