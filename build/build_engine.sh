#!/usr/bin/env bash
# Builds EXPORT/engine from what `rexha export` wrote. Run it in the GPU image, on the kind of GPU
# that will serve it. FP8 needs Ada or Hopper, and downloads CALIBRATION_DATA unless that is a folder.
set -euo pipefail

usage() { echo "usage: $0 EXPORT [fp16|fp8]" >&2; exit 2; }
[[ -f ${1:-}/checkpoint/config.json ]] || usage
export_dir=$(realpath "$1")
precision=${2:-fp16}
examples=${TRTLLM_EXAMPLES:-/app/examples}
# The image's own environment has TensorRT-LLM. Rexha's environment, first on PATH, does not.
python=${TRTLLM_PYTHON:-/opt/venv-tritonserver/bin/python3}
max_tokens=${MAX_TOKENS:-4096}
max_batch_size=64 # as in the generator's config.pbtxt

scratch=$(mktemp -d "$export_dir/.build-XXXXXX")
trap 'rm -rf "$scratch"' EXIT
# float16 either way: it is the type in which the context stage sends soft tokens.
convert=(--model_dir "$export_dir/checkpoint" --output_dir "$scratch/converted" --dtype float16)

case $precision in
fp16)
    family=llama
    if grep -q '"model_type": "qwen2"' "$export_dir/checkpoint/config.json"; then family=qwen; fi
    "$python" "$examples/models/core/$family/convert_checkpoint.py" "${convert[@]}"
    tuning=(--gemm_plugin auto)
    ;;
fp8)
    # The cache stays in 16 bits: in FP8 it has given wrong text when prefixes are reused.
    "$python" "$examples/quantization/quantize.py" "${convert[@]}" --qformat fp8 \
        --calib_dataset "${CALIBRATION_DATA:-cnn_dailymail}"
    tuning=(--use_fp8_context_fmha disable)
    ;;
*) usage ;;
esac

# Each request in a batch brings two soft tokens. Prefix reuse needs paged context attention.
trtllm-build --checkpoint_dir "$scratch/converted" --output_dir "$scratch/engine" "${tuning[@]}" \
    --kv_cache_type paged --use_paged_context_fmha enable \
    --max_batch_size "$max_batch_size" --max_prompt_embedding_table_size $((2 * max_batch_size)) \
    --max_input_len $((max_tokens - 1)) --max_seq_len "$max_tokens" --max_num_tokens 8192

[[ ! -e $export_dir/engine ]] || mv "$export_dir/engine" "$scratch/previous"
mv "$scratch/engine" "$export_dir/engine"
echo "Built $export_dir/engine ($precision)."
