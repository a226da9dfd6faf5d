# shellcheck shell=bash
# Every command, flag and variable of kcache. tests/compatibility/check sources this.

request=(scale.cu --target sm_90 --entry scale --args 'int32,7' -D A=1 -I . --option=-lineinfo
  --language cuda --debug --no-standard-headers)
filter=(--target sm_90 --entry scale)

kcache doctor | holds .ok
grep -q '^\.TH' <("$build/bin/kcache" man)
for shell in bash zsh fish; do grep -q prewarm <("$build/bin/kcache" completion $shell); done
kcache why "${request[@]}" | holds '.key and (.hit | not) and has("origin") and .reasons[0]'
kcache compile "${request[@]}" --output a.cubin | holds '.origin == "compiled" and .bytes > 0 and .kernels'
key=$(kcache compile scale.cu -t sm_90 -e scale -a int32,8 -o b.cubin | jq -r .key)
kcache ls --key "$key" "${filter[@]}" |
  holds 'map([.key, .entry, .target, .bytes, .file, .specialization, .last_used] | all) == [true]'
kcache show "$key" --source shown.cu --binary shown.cubin | holds ".key == \"$key\""
cmp shown.cu scale.cu
cmp shown.cubin b.cubin
kcache stats | holds '.compiles >= 2'

kcache prewarm kernels.toml --target spirv64 --shard 1/1 -j 1 --dry-run | holds .
kcache prewarm kernels.toml --jobs 2 | holds '.compiled + .cached == 10 and .failed == 0'
kcache verify --repair --against kernels.toml | holds '.ok and .entries > 10 and .damaged == 0'
kcache tune tune.toml --device cpu --trials 2 --time 1h | holds '.[0].ranking | length == 2'
kcache export one.kjit --key "$key" "${filter[@]}" --max-size 1G | holds '.entries == 1'
kcache export old.kjit --older-than 30d --no-source | holds '.entries == 0'
kcache prewarm --from one.kjit -t sm_80 | holds '.compiled == 1'

kcache purge --older-than 30d | holds '.removed == 0 and .bytes == 0'
kcache purge --max-size 1G | holds '.removed == 0'
kcache purge --all -n | holds '.removed > 10'
kcache purge --key "$key" "${filter[@]}" | holds '.removed == 1'
kcache import one.kjit | holds '.imported == 1'
(
  export KJIT_REMOTE=file://$PWD/shared KJIT_REMOTE_KEY='a secret for this test'
  kcache push one.kjit --key "$key" "${filter[@]}" | holds '.pushed == 1 and .bytes > 0 and .url'
  kcache purge --remote --all | holds '.removed == 1'
)

# A variable is still read if a wrong value is refused by name.
for name in CACHE_MAX_SIZE MEMORY_ONLY MAX_MEMORY_ENTRIES TRUST_SHARED_CACHE REMOTE_KEY_FILE \
  REMOTE_ALLOW_UNSIGNED REMOTE_READ_ONLY REMOTE_WITH_SOURCE REMOTE_TIMEOUT COMPILE RECOMPILE \
  COMPILE_TIMEOUT COMPILE_MEMORY MAX_COMPILES WAIT_TIMEOUT WORKER_IDLE_TIMEOUT LOG NVRTC; do
  grep -q "KJIT_$name" <(export "KJIT_$name=wrong"; kcache compile scale.cu -t sm_90 2>&1 || true)
done
