/* The layers of an encoder, under the same rules as kernels.cl. Rows are whole vectors wide, and a buffer has room
 * for rows up to a multiple of four. Strides and starts count vectors, unless their names say floats. */

float across_sum(float16 x) {
    float8 eight = x.lo + x.hi;
    float4 four = eight.lo + eight.hi;
    return four.x + four.y + four.z + four.w;
}

float across_max(float16 x) {
    float8 eight = fmax(x.lo, x.hi);
    float4 four = fmax(eight.lo, eight.hi);
    return fmax(fmax(four.x, four.y), fmax(four.z, four.w));
}

/* Four rows by 16 outputs. The weights lie as [vector][input], and the sums go to `output` as they are. */
kernel void product(uint rows, global const char16 *weights, uint vectors, uint inputs, global const float *x,
                    uint x_floats, global float16 *output) {
    uint vector = get_global_id(0), row = get_global_id(2) << 2;
    if (vector >= vectors || row >= rows) return;
    weights += mul24(vector, inputs);
    global const float *x0 = x + mul24(row, x_floats), *x1 = x0 + x_floats, *x2 = x1 + x_floats, *x3 = x2 + x_floats;
    float16 a = 0, b = 0, c = 0, d = 0;
    for (uint i = 0; i < inputs; i++) {
        float16 weight = convert_float16(weights[i]);
        a += x0[i] * weight;
        b += x1[i] * weight;
        c += x2[i] * weight;
        d += x3[i] * weight;
    }
    output += mad24(row, vectors, vector);
    output[0] = a;
    output[vectors] = b;
    output[vectors << 1] = c;
    output[mul24(vectors, 3u)] = d;
}

/* Turns a product's sums into a dense layer's output, in place. */
kernel void activate(uint rows, global float16 *x, uint vectors, global const float16 *scales,
                     global const float16 *bias, float low, float high, uint has_gelu) {
    uint row = get_global_id(2);
    if (row >= rows) return;
    x += mul24(row, vectors);
    for (uint vector = 0; vector < vectors; vector++) {
        float16 y = clamp(x[vector] * scales[vector] + bias[vector], (float16)low, (float16)high);
        x[vector] = has_gelu ? y * sigmoid(1.5957691f * y * (1 + 0.044715f * y * y)) : y;
    }
}

kernel void add_rows(uint rows, global const float16 *x, global const float16 *other, uint other_start, uint vectors,
                     global float16 *output) {
    uint row = get_global_id(2);
    if (row >= rows) return;
    for (uint at = mul24(row, vectors), end = at + vectors; at < end; at++) output[at] = x[at] + other[other_start + at];
}

kernel void average_pairs(uint rows, global const float16 *x, uint vectors, global float16 *output) {
    uint row = get_global_id(2);
    if (row >= rows) return;
    x += mul24(row << 1, vectors);
    output += mul24(row, vectors);
    for (uint i = 0; i < vectors; i++) output[i] = (x[i] + x[vectors + i]) * 0.5f;
}

kernel void norm(uint rows, global const float16 *x, uint vectors, float per_input, global const float16 *gain,
                 global const float16 *shift, global float16 *output) {
    uint row = get_global_id(2);
    if (row >= rows) return;
    x += mul24(row, vectors);
    output += mul24(row, vectors);
    float16 sums = 0, squares = 0;
    for (uint i = 0; i < vectors; i++) sums += x[i];
    float mean = across_sum(sums) * per_input;
    for (uint i = 0; i < vectors; i++) squares += (x[i] - mean) * (x[i] - mean);
    float scale = rsqrt(across_sum(squares) * per_input + 1e-5f);
    for (uint i = 0; i < vectors; i++) output[i] = (x[i] - mean) * scale * gain[i] + shift[i];
}

/* Puts new rows into a memory, from its row `first` on. A row's column lies at row * row_floats + column * column_floats. */
kernel void remember(uint rows, global const float *x, uint width, global float *memory, uint first, uint row_floats,
                     uint column_floats) {
    uint row = get_global_id(2);
    if (row >= rows) return;
    x += mul24(row, width);
    memory += mul24(first + row, row_floats);
    for (uint column = 0; column < width; column++) memory[mul24(column, column_floats)] = x[column];
}

/* Four rows by 16 columns of x times y, both floats: queries times keys, and then shares times values. */
kernel void float_product(uint rows, uint vectors, uint inputs, global const float *x, uint x_start_floats,
                          uint x_floats, global const float16 *y, uint y_start, uint y_stride, global float16 *output,
                          uint output_start, uint output_stride) {
    uint vector = get_global_id(0), row = get_global_id(2) << 2;
    if (vector >= vectors || row >= rows) return;
    y += y_start + vector;
    global const float *x0 = x + mad24(row, x_floats, x_start_floats), *x1 = x0 + x_floats;
    global const float *x2 = x1 + x_floats, *x3 = x2 + x_floats;
    float16 a = 0, b = 0, c = 0, d = 0;
    for (uint i = 0; i < inputs; i++) {
        float16 some = y[mul24(i, y_stride)];
        a += x0[i] * some;
        b += x1[i] * some;
        c += x2[i] * some;
        d += x3[i] * some;
    }
    output += mad24(row, output_stride, output_start + vector);
    output[0] = a;
    output[output_stride] = b;
    output[output_stride << 1] = c;
    output[mul24(output_stride, 3u)] = d;
}

/* Over a row's floats from `begin` to `end`. Those around them in its vectors belong to no key. Those before
 * `cache_end` are raised by `cache_log_weight`. */
kernel void softmax(uint rows, global float16 *scores, uint vectors, uint begin, uint end, uint cache_end,
                    float cache_log_weight) {
    uint row = get_global_id(2);
    if (row >= rows) return;
    scores += mul24(row, vectors);
    for (uint i = 0; i < begin; i++) ((global float *)scores)[i] = -1e30f;
    for (uint i = begin; i < cache_end; i++) ((global float *)scores)[i] += cache_log_weight;
    for (uint i = end; i < vectors << 4; i++) ((global float *)scores)[i] = -1e30f;
    float16 highest = scores[0], sums = 0;
    for (uint i = 1; i < vectors; i++) highest = fmax(highest, scores[i]);
    float peak = across_max(highest);
    for (uint i = 0; i < vectors; i++) sums += scores[i] = exp(fmax(scores[i] - peak, (float16)-50.0f));
    float scale = 1 / across_sum(sums);
    for (uint i = 0; i < vectors; i++) scores[i] *= scale;
}
