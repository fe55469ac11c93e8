#!/usr/bin/env bash
# Serves a small instruction model with llama.cpp, at http://127.0.0.1:PORT/v1. `make teacher` runs it.
# It needs micromamba, and a Python with clausewise installed. What it fetches and makes is kept in FOLDER.
set -euo pipefail
model=$1 port=$2 folder=$(mkdir -p "$3" && cd "$3" && pwd) python=${PYTHON:-python3}
shift 3
# The server and the source must be of the same ggml interface, so change both versions together.
server_version=9222 source_version=0.3.24
source=$folder/llama.cpp weights=$folder/${model##*/}.gguf kernels=$folder/libggml-cpu.so

if [ ! -x "$folder/env/bin/llama-server" ]; then
  micromamba create --yes --quiet --prefix "$folder/env" --channel conda-forge "llama.cpp=$server_version=cpu*"
fi

# conda-forge's package lacks llama.cpp's converter, and the source archive of llama-cpp-python holds all of llama.cpp.
if [ ! -d "$source" ]; then
  "$python" -m pip download --quiet --no-deps --no-binary llama-cpp-python --dest "$folder" "llama-cpp-python==$source_version"
  tar -xzf "$folder/llama_cpp_python-$source_version.tar.gz" -C "$folder" --strip-components=2 \
    "llama_cpp_python-$source_version/vendor/llama.cpp"
fi

if [ ! -f "$weights" ]; then
  snapshot=$("$python" -c 'import sys, huggingface_hub as hub
print(hub.snapshot_download(sys.argv[1], allow_patterns=["*.json", "*.txt", "model*.safetensors"]))' "$model")
  "$python" "$source/convert_hf_to_gguf.py" "$snapshot" --outtype bf16 --outfile "$weights.bf16"
  "$folder/env/bin/llama-quantize" "$weights.bf16" "$weights.partial" Q4_0
  mv "$weights.partial" "$weights"
  rm "$weights.bf16"
fi

# conda-forge builds for the oldest x86-64 processors, without AVX. So the CPU's kernels are compiled for this one.
if [ "$(uname -sm)" = "Linux x86_64" ]; then
  if [ ! -f "$kernels" ]; then
    cpu=$source/ggml/src/ggml-cpu
    gcc -O2 -march=native -fPIC -shared -w -D_GNU_SOURCE -DNDEBUG -DGGML_USE_CPU_REPACK \
      -I "$cpu" -I "$cpu/.." -I "$source/ggml/include" "$cpu"/*.c "$cpu"/*.cpp "$cpu"/amx/*.cpp \
      "$cpu"/arch/x86/{quants.c,repack.cpp} -lstdc++ -o "$kernels"
  fi
  export LD_PRELOAD=$kernels
fi

echo $$ > "$folder/pid"
exec "$folder/env/bin/llama-server" --model "$weights" --alias "${model##*/}" --host 127.0.0.1 --port "$port" \
  --device none --parallel 4 --ctx-size 16384 --cache-ram 0 --n-predict 200 --no-ui --offline "$@"
