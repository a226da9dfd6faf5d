# shellcheck shell=bash
# The commands and flags that this release adds to kcache. tests/compatibility/check sources this.

compile=("$build/bin/kcache" compile counter.cu --target compute_90 --entry fetch --json)
"$build/bin/kcache" run --quiet --report report.json --trace trace.json -- "${compile[@]}" >compiled.json
holds '[.hits, .compiles, .seconds_saved, .seconds_compiling, .uncached] | all' <report.json
holds 'any(.cat == "compile")' <trace.json
grep -q '^export LD_AUDIT=' <("$build/bin/kcache" env)

kcache top --sort size --by target | holds '.[0] | .name == "compute_90" and .entries == 1'
kcache misses --limit 1 | holds '.[0] | [.time, .program, .name, .key, .cause == "new", .detail] | all'
grep -q '^\.target sm_90' <("$build/bin/kcache" show "$(jq -r .key compiled.json)" --assembly)
grep -q '^kjit_misses_total' <("$build/bin/kcache" stats --prometheus)
kcache stats --zero | holds '.compiles == 0 and has("hit_rate")'
kcache env | holds '.LD_AUDIT'
kcache keygen ci | holds '[.private_key_file == "ci.key", .public_key_file == "ci.pub", .public_key] | all'
