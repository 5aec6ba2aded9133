#include "libfmt/symbols/build_id_index.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_file(struct build_id_index *index, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < EI_NIDENT)
        return;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const void *id;
    ssize_t size = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &id) : 0;
    if (size > 0) {
        uint32_t number = intern_add(&index->ids, id, (size_t)size);
        if (number == index->files.count)
            ARRAY_PUSH(index->files, (text_array){0});
        ARRAY_PUSH(index->files.items[number], intern_text(&index->paths, path));
    }
    elf_end(elf);
    close(fd);
}

// Links to files are followed. Links to folders are not, since they may lead anywhere.
static void add_folder(struct build_id_index *index, const char *folder) {
    FTS *walk = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return;
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
            add_file(index, entry->fts_path);
    fts_close(walk);
}

text_array build_id_index_find(struct build_id_index *index, text_array folders, const uint8_t *id,
                               size_t id_size) {
    if (!index->is_built)
        ARRAY_EACH(folder, folders)
            add_folder(index, *folder);
    index->is_built = true;
    uint32_t number = intern_find(&index->ids, id, id_size);
    return number < index->files.count ? index->files.items[number] : (text_array){0};
}

void build_id_index_free(struct build_id_index *index) {
    ARRAY_EACH(files, index->files)
        free(files->items);
    free(index->files.items);
    intern_table_free(&index->ids);
    intern_table_free(&index->paths);
}
