#include "libraw/reader/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "libraw/config/settings.h"

// A dump is read more than once, so a pipe is copied first. Returns -1 on failure.
static int copy_to_temporary_file(int from) {
    AUTO_FREE char *path = format_text("%s/fprof-XXXXXX", setting("TMPDIR") ?: P_tmpdir);
    int to = mkostemp(path, O_CLOEXEC);
    if (to < 0)
        return -1;
    unlink(path);
    char buffer[1 << 16];
    const uint32_t magic = ZSTD_MAGICNUMBER;
    bool has_frames = false; // what has none is no dump, and may never end
    for (ssize_t size, total = 0;
         (has_frames || total < MAX_LEADING_DAMAGE) && (size = read(from, buffer, sizeof buffer));
         total += size) {
        errno = size < 0 ? errno : ENOSPC;
        if (size < 0 || write(to, buffer, (size_t)size) != size) {
            close(to);
            return -1;
        }
        has_frames = has_frames || memmem(buffer, (size_t)size, &magic, sizeof magic);
    }
    return to;
}

// A compressor stores what it cannot shrink as it is, so such a file may hold some intact frames.
// Reading those would give a part of the run, and a false claim of damage.
static const char *foreign_kind(int fd) {
#define SIGNATURE(bytes, kind) \
    { bytes, sizeof(bytes) - 1, kind }
    static const struct {
        const char *bytes;
        size_t size;
        const char *kind;
    } signatures[] = {
        SIGNATURE("\x1f\x8b\x08", "it is compressed with gzip; read it through zcat"),
        SIGNATURE("\xfd"
                  "7zXZ",
                  "it is compressed with xz; read it through xzcat"),
        SIGNATURE("BZh", "it is compressed with bzip2; read it through bzcat"),
        SIGNATURE("\x04\x22\x4d\x18", "it is compressed with lz4; read it through lz4cat"),
        SIGNATURE("PK\3\4", "it is a zip archive; unpack it with unzip"),
        SIGNATURE("FPRF", "it is one that was decompressed; use the original file"),
        SIGNATURE("\177ELF", "it is a program, library or core file; record a program with: fprof "
                             "record -- COMMAND"),
        SIGNATURE("PERFILE2", "it is a recording of perf's"),
        SIGNATURE("gmon", "it is a recording of gprof's"),
        SIGNATURE("fpspool", "it is a spool; name the dump that its .live folder lies beside"),
    };
#undef SIGNATURE
    AUTO_FREE uint8_t *start = allocate_zeroed(1, ZSTD_DStreamInSize() + MAX_HEADER_BYTES);
    ssize_t got = pread(fd, start, ZSTD_DStreamInSize() + MAX_HEADER_BYTES, 0);
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (memcmp(start, signatures[i].bytes, signatures[i].size) == 0)
            return signatures[i].kind;

    uint32_t inner_magic = 0;
    ZSTD_DCtx *context = checked(ZSTD_createDCtx());
    ZSTD_inBuffer input = {start, got < 0 ? 0 : (size_t)got, 0};
    size_t result = ZSTD_decompressStream(
        context, &(ZSTD_outBuffer){&inner_magic, sizeof inner_magic, 0}, &input);
    ZSTD_freeDCtx(context);
    return !ZSTD_isError(result) && inner_magic == ZSTD_MAGICNUMBER
               ? "it was compressed again with zstd; read it through zstdcat"
               : NULL;
}

bool source_open(struct source *source, const char *path, struct messages *messages) {
    struct stat status;
    source->fd = path ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return fail(messages, "cannot read %s: %s%s", source->name, strerror(errno),
                    errno == ENOENT ? "; record one with: fprof record -- COMMAND" : "");
    if (S_ISDIR(status.st_mode))
        return fail(messages, "%s is a directory, not a dump", source->name);
    if (isatty(source->fd))
        return fail(messages, "%s is a terminal, not a dump", source->name);
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
        int copy = copy_to_temporary_file(source->fd);
        if (copy < 0 || fstat(copy, &status) != 0)
            return fail(messages,
                        "cannot copy %s to a temporary file: %s; set TMPDIR to a folder with room",
                        source->name, strerror(errno));
        close(source->fd);
        source->fd = copy;
    }
    source->size = (uint64_t)status.st_size;
    const char *kind = foreign_kind(source->fd);
    return !kind || fail(messages, "%s is not an fprof dump: %s", source->name, kind);
}

void source_close(struct source *source) {
    if (source->fd >= 0)
        close(source->fd);
    free(source->memory);
}
