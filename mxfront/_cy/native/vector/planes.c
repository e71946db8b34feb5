/* Convolution of channel-first images, which have a plane for each channel.
 *
 * A light layer would spend much of its time on transposing whole arrays. So it goes by bands of
 * rows, which are transposed, convolved and transposed back while they are in the second cache.
 */
#include <stdatomic.h>

#include "methods.h"
#include "transpose.h"

enum { TILE_SIDE = 4 }; /* Bands cut none of Winograd's tiles, so they leave its rounding alone. */

typedef struct {
    mx_convolve_args args;
    int axis;               /* The first that is in use. Bands are cut along it. */
    mx_size pixels, places; /* Of one row, which is all of the later axes. */
    mx_size rows, bands;    /* The most in a band, and the bands of an image. */
    mx_size data_size, out_size;
    float *scratch;
    atomic_int status;
} job;

static mx_size reach_of(mx_slide axis, mx_size places) {
    return (places - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
}

static void convolve_band(const void *shared, mx_size index, int worker) {
    job *j = (job *)shared;
    const mx_convolution *s = &j->args.shape;
    mx_slide whole = s->axes[j->axis];
    mx_size image = index / j->bands, first = index % j->bands * j->rows;
    mx_size count = lesser(j->rows, whole.places - first);
    mx_size start = first * whole.stride - whole.before, top = greater(start, 0);
    mx_size size = lesser(start + reach_of(whole, count), whole.size) - top;
    mx_size data_plane = whole.size * j->pixels, out_plane = whole.places * j->places;
    float *data = j->scratch + worker * (j->data_size + j->out_size);
    mx_convolve_args band = j->args;
    band.shape.batch = 1, band.data = data, band.out = data + j->data_size;
    band.shape.axes[j->axis] =
        (mx_slide){size, count, whole.kernel, whole.stride, whole.dilation, top - start};
    transpose(data, s->channels, j->args.data + image * s->channels * data_plane + top * j->pixels,
              data_plane, s->channels, size * j->pixels);
    if (mx_convolve(&band)) j->status = MX_NO_MEMORY;
    transpose(j->args.out + image * s->filters * out_plane + first * j->places, out_plane, band.out,
              s->filters, count * j->places, s->filters);
}

/* Settle the bands, and say whether they pay. */
static bool plan_bands(job *j, int workers) {
    const mx_convolution *s = &j->args.shape;
    while (j->axis < 2 && s->axes[j->axis].size * s->axes[j->axis].places == 1) j->axis++;
    mx_slide axis = s->axes[j->axis];
    j->pixels = pixels_of(s) / axis.size, j->places = places_of(s) / s->batch / axis.places;
    mx_size row = axis.stride * j->pixels * s->channels + j->places * s->filters;
    mx_size most = greater(mx_cache.second / 2 / row, TILE_SIDE);
    j->rows = rounded_up(evened(axis.places, most), TILE_SIDE);
    j->bands = divided_up(axis.places, j->rows);
    mx_size reach = lesser(reach_of(axis, j->rows), axis.size), span = reach_of(axis, 1);
    j->data_size = rounded_up(reach * j->pixels * s->channels, LINE);
    j->out_size = rounded_up(lesser(j->rows, axis.places) * j->places * s->filters, LINE);
    bool meets_data = axis.before < span &&
                      (axis.places - 1) * axis.stride < axis.before + axis.size;
    return meets_data && span <= j->rows * axis.stride && s->batch * j->bands >= 4 * workers &&
           j->data_size + j->out_size >= mx_cache.second / 8 &&
           s->filters * depth_of(s) <= mx_cache.second / 2;
}

static int convolve_in_bands(job *j, int workers) {
    mx_size size = workers * (j->data_size + j->out_size);
    j->scratch = new_floats(size + mx_packed_filters_size(&j->args.shape));
    if (!j->scratch) return MX_NO_MEMORY;
    j->args.packed = j->scratch + size;
    j->status = mx_pack_filters(&j->args);
    if (j->status == MX_OK) mx_parallel(convolve_band, j, j->args.shape.batch * j->bands, workers);
    mx_release(j->scratch);
    return j->status;
}

static int convolve_whole(mx_convolve_args args) {
    const mx_convolution *s = &args.shape;
    mx_size pixels = pixels_of(s), places = places_of(s) / s->batch;
    /* With one channel or one pixel, the two layouts are the same. */
    bool turns_data = s->channels > 1 && pixels > 1, turns_out = s->filters > 1 && places > 1;
    float *out = args.out, *data = turns_data ? new_floats(s->batch * pixels * s->channels) : NULL;
    if (turns_data && !data) return MX_NO_MEMORY;
    if (data) transpose_all(data, args.data, s->batch, s->channels, pixels), args.data = data;
    if (turns_out) args.out = new_floats(s->batch * places * s->filters);
    int status = args.out ? mx_convolve(&args) : MX_NO_MEMORY;
    mx_release(data);
    if (turns_out && status == MX_OK) transpose_all(out, args.out, s->batch, places, s->filters);
    if (turns_out) mx_release(args.out);
    return status;
}

KERNEL(mx_convolve_planes, mx_convolve_args) {
    const mx_convolution *s = &args->shape;
    double outputs = (double)places_of(s) * s->filters;
    int workers = mx_workers_for(cycles_of(outputs * (depth_of(s) + LINE)));
    job j = {*args};
    return plan_bands(&j, workers) ? convolve_in_bands(&j, workers) : convolve_whole(*args);
}
