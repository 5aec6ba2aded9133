#include "cli/record/cpu/perf_rings.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>
#include <unistd.h>

#include "cli/record/cpu/refusal.h"

enum {
    MAX_RING_BYTES = 2 << 20,
    MIN_RING_BYTES = 32 << 10,
    ALL_RINGS_BYTES = 8 << 20,   // unless that leaves each less than
    USUAL_RING_BYTES = 256 << 10 // this
};

// Older headers lack these: PERF_FORMAT_LOST (Linux 6.0) and the attribute build_id (Linux 5.12).
enum { FORMAT_LOST = 1 << 4, BUILD_ID_BIT = 34 };

// Ends every record but a sample, where it follows the address.
struct record_origin {
    uint32_t pid, tid;
    uint64_t time_ns;
};

static int open_event(const struct perf_rings *rings, bool with_build_ids, pid_t pid, int cpu) {
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = SAMPLE_PERIOD_NS,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .read_format = rings->counts_lost ? FORMAT_LOST : 0,
        .disabled = true,
        .enable_on_exec = true,
        .inherit = true,
        .exclude_kernel = !rings->samples_kernel,
        .exclude_hv = true,
        .context_switch = true,
        .task = true,
        .comm = true,
        .comm_exec = true,
        .mmap = true,
        .mmap2 = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
    uint8_t *flags = (uint8_t *)&attributes + offsetof(struct perf_event_attr, read_format) +
                     sizeof attributes.read_format;
    flags[BUILD_ID_BIT / 8] =
        (uint8_t)(flags[BUILD_ID_BIT / 8] | with_build_ids << BUILD_ID_BIT % 8);
    return (int)syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

// Asks for less until the kernel agrees. Returns 0 or an errno.
static int open_events(struct perf_rings *rings, pid_t pid) {
    bool with_build_ids = rings->samples_kernel = rings->counts_lost = true;
    for (int cpu = 0, count = get_nprocs_conf(); cpu < count;) {
        int fd = open_event(rings, with_build_ids, pid, cpu);
        bool is_first = !rings->list.count;
        if (fd >= 0)
            ARRAY_PUSH(rings->list, (struct perf_ring){.fd = fd});
        if (fd >= 0 || errno == ENODEV) // the CPU is offline
            cpu++;
        else if (is_first && errno == EINVAL && rings->counts_lost)
            rings->counts_lost = false;
        else if (is_first && errno == EINVAL && with_build_ids)
            with_build_ids = false;
        else if (is_first && errno == EACCES && rings->samples_kernel)
            rings->samples_kernel = false;
        else
            return errno;
    }
    return rings->list.count ? 0 : ENODEV;
}

static size_t mapping_bytes(const struct perf_rings *rings) {
    return (size_t)getpagesize() + rings->ring_bytes;
}

static void unmap_rings(struct perf_rings *rings) {
    ARRAY_EACH(ring, rings->list) {
        if (ring->page)
            munmap(ring->page, mapping_bytes(rings));
        ring->page = NULL;
    }
}

static int map_all(struct perf_rings *rings) {
    ARRAY_EACH(ring, rings->list) {
        void *page =
            mmap(NULL, mapping_bytes(rings), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
        if (page == MAP_FAILED)
            return errno;
        ring->page = page;
    }
    return 0;
}

// Rings are locked memory, and a user's other recordings share the allowance. Returns 0 or an
// errno.
static int map_rings(struct perf_rings *rings) {
    rings->ring_bytes = MAX_RING_BYTES;
    while (rings->ring_bytes > USUAL_RING_BYTES &&
           rings->ring_bytes * rings->list.count > ALL_RINGS_BYTES)
        rings->ring_bytes /= 2;
    int error;
    while ((error = map_all(rings)) &&
           rings->ring_bytes > (size_t)MAXIMUM(MIN_RING_BYTES, getpagesize())) {
        unmap_rings(rings);
        rings->ring_bytes /= 2;
    }
    return error;
}

bool perf_rings_open(struct perf_rings *rings, pid_t pid, struct messages *messages) {
    // The program has been forked, and keeps the limit that it was given.
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    int error = open_events(rings, pid);
    if (error)
        return refuse_events(error, messages);
    error = map_rings(rings);
    return !error || refuse_rings(error, messages);
}

static void copy_from_ring(const struct perf_rings *rings, const struct perf_ring *ring,
                           uint64_t position, void *target, size_t size) {
    const uint8_t *data = (const uint8_t *)ring->page + getpagesize();
    size_t start = position & (rings->ring_bytes - 1);
    size_t before_wrap = MINIMUM(size, rings->ring_bytes - start);
    memcpy(target, data + start, before_wrap);
    memcpy((uint8_t *)target + before_wrap, data, size - before_wrap);
}

static void read_ring(struct perf_rings *rings, uint32_t index, uint64_t until_ns) {
    struct perf_ring *ring = &rings->list.items[index];
    uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = ring->page->data_tail;
    for (struct perf_event_header header; tail < head; tail += header.size) {
        struct record_origin origin;
        copy_from_ring(rings, ring, tail, &header, sizeof header);
        copy_from_ring(rings, ring, tail + header.size - sizeof origin, &origin, sizeof origin);
        if (origin.time_ns > until_ns)
            break;
        struct perf_record record = {.type = header.type,
                                     .flags = header.misc,
                                     .ring = index,
                                     .pid = origin.pid,
                                     .tid = origin.tid,
                                     .time_ns = origin.time_ns,
                                     .offset = rings->bytes.count,
                                     .size = header.size - sizeof header - sizeof origin};
        ARRAY_RESERVE(rings->bytes, record.offset + record.size);
        copy_from_ring(rings, ring, tail + sizeof header, rings->bytes.items + record.offset,
                       record.size);
        rings->bytes.count += record.size + 1; // so that offsets give the order of arrival
        ARRAY_PUSH(rings->records, record);
    }
    __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
}

static int by_time(const void *first, const void *second) {
    const struct perf_record *a = first, *b = second;
    return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->offset, b->offset);
}

void perf_rings_read(struct perf_rings *rings, uint64_t until_ns) {
    rings->records.count = rings->bytes.count = 0;
    for (uint32_t i = 0; i < rings->list.count; i++)
        read_ring(rings, i, until_ns);
    ARRAY_SORT(rings->records, by_time);
}

uint64_t perf_rings_lost(const struct perf_rings *rings) {
    uint64_t lost = 0;
    ARRAY_EACH(ring, rings->list) {
        struct {
            uint64_t value, lost;
        } counts;
        if (rings->counts_lost && read(ring->fd, &counts, sizeof counts) == sizeof counts)
            lost += counts.lost;
    }
    return lost;
}

void perf_rings_close(struct perf_rings *rings) {
    unmap_rings(rings);
    ARRAY_EACH(ring, rings->list)
        close(ring->fd);
    free(rings->list.items);
    free(rings->records.items);
    free(rings->bytes.items);
}
