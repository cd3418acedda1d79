/* OpenCL 1.2 embedded profile, small enough for VC4CL: no local memory, no half, long or double, and only
 * 24-bit multiplication. That GPU has no MMU, so the host pads every row to whole vectors, and each kernel
 * checks its own position. Its library has no function that mixes a vector with scalars, so those are cast.
 * delegates/packing.py describes the weights' layout.
 *
 * A block's 64 sums are four vectors. Sums lie as [row][slice][block][4], where a slice is a share of the
 * inputs. A list is a count, then that many input columns.
 */

/* Lists the inputs that are not zero, for one row each. */
kernel void list_inputs(uint rows, global const float *x, uint x_stride, uint inputs, global uint *lists) {
    uint row = get_global_id(2), count = 0;
    if (row >= rows) return;
    x += mul24(row, x_stride);
    lists += mul24(row, inputs + 1);
    for (uint column = 0; column < inputs; column++)
        if (x[column] != 0) lists[++count] = column;
    lists[0] = count;
}

#define MULTIPLY_ARGUMENTS                                                                                      \
    uint rows, global const char16 *panels, uint first_block, uint blocks_here, uint blocks, uint inputs,       \
    global const float *x, uint x_start, uint x_stride, global const uint *list, uint list_stride,              \
    uint slice_bits, global float16 *sums

#define BEGIN_MULTIPLY                                                                                          \
    uint block = get_global_id(0), slice = get_global_id(1), row = get_global_id(2);                            \
    if (block >= blocks_here || row >= rows) return;                                                            \
    x += mad24(row, x_stride, x_start);                                                                         \
    list += mul24(row, list_stride);                                                                            \
    sums += mad24((row << slice_bits) + slice, blocks, first_block + block) << 2;                               \
    uint begin = mul24(list[0], slice) >> slice_bits, end = mul24(list[0], slice + 1) >> slice_bits;            \
    float16 a = 0, b = 0, c = 0, d = 0

kernel void multiply8(MULTIPLY_ARGUMENTS) {
    BEGIN_MULTIPLY;
    panels += mul24(block, inputs) << 2;
    global const char16 *second = panels + (inputs << 1);
    for (uint i = begin; i < end; i++) {
        uint column = list[i + 1];
        float value = x[column];
        a += value * convert_float16(panels[column << 1]);
        b += value * convert_float16(panels[(column << 1) + 1]);
        c += value * convert_float16(second[column << 1]);
        d += value * convert_float16(second[(column << 1) + 1]);
    }
    sums[0] = a;
    sums[1] = b;
    sums[2] = c;
    sums[3] = d;
}

/* Whole bytes are summed, and their high halves; the low halves, which are stored plus 8, follow from those. */
kernel void multiply4(MULTIPLY_ARGUMENTS, global const uint *starts, global const uint *outliers) {
    BEGIN_MULTIPLY;
    panels += mul24(block, inputs) << 1;
    float total = 0;
    for (uint i = begin; i < end; i++) {
        uint column = list[i + 1];
        float value = x[column];
        int16 left = convert_int16(panels[column << 1]), right = convert_int16(panels[(column << 1) + 1]);
        a += value * convert_float16(left);
        b += value * convert_float16(right);
        c += value * convert_float16(left >> 4);
        d += value * convert_float16(right >> 4);
        total += value;
    }
    sums[0] = a - 16 * c - 8 * total;
    sums[1] = b - 16 * d - 8 * total;
    sums[2] = c;
    sums[3] = d;
    if (slice) return;
    for (uint i = starts[first_block + block]; i < starts[first_block + block + 1]; i++) {
        uint outlier = outliers[i];
        ((global float *)sums)[outlier >> 16 & 63] += (as_int(outlier) >> 24) * x[outlier & 0xffff];
    }
}

kernel void finish_dense(uint rows, uint output_start, global float16 *output, global const float16 *sums,
                         uint vectors, global const float16 *scales, global const float16 *bias, float low,
                         float high) {
    uint vector = get_global_id(0), row = get_global_id(2), at = mad24(row, vectors, vector);
    if (vector >= vectors || row >= rows) return;
    output[output_start + at] = clamp(sums[at] * scales[vector] + bias[vector], (float16)low, (float16)high);
}

float16 sigmoid(float16 x) { return 1 / (1 + exp(-clamp(x, (float16)-30.0f, (float16)30.0f))); }

/* One step of 16 cells. The state is all cells, then all outputs. `x_stride` is 0 unless the layer is residual. */
kernel void finish_cells(global const float16 *from_input, global const float16 *sums, uint slices,
                         global const float16 *scales, uint blocks, global float16 *state, uint state_start,
                         global const float16 *x, uint x_start, uint x_stride, global float16 *output) {
    uint block = get_global_id(0), step = get_global_id(2), at = mad24(step, blocks, block);
    if (block >= blocks) return;
    float16 gates[4];
    for (uint gate = 0; gate < 4; gate++) {
        float16 sum = 0;
        for (uint slice = 0; slice < slices; slice++) sum += sums[(mad24(slice, blocks, block) << 2) + gate];
        sum = sum * scales[(block << 2) + gate] + from_input[(at << 2) + gate];
        gates[gate] = sigmoid(gate == 1 ? 2 * sum : sum);
    }
    state += state_start + block;
    float16 cells = state[0] * gates[2] + gates[0] * (2 * gates[1] - 1);
    float16 result = gates[3] * (2 * sigmoid(2 * cells) - 1);
    state[0] = cells;
    state[blocks] = result;
    output[at] = x_stride ? result + x[mad24(step, x_stride, x_start + block)] : result;
}
