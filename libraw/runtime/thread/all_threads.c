#include "libraw/runtime/thread/all_threads.h"

#include "libraw/runtime/process/changes.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/thread/catch_up.h"
#include "libraw/runtime/thread/frame.h"
#include "libraw/runtime/thread/hand_over.h"

static void write_own(struct thread *thread) {
    thread_catch_up_if_bound(thread);
    thread_flush(thread);
}

// Needs the lock.
static void write_the_rest(const struct thread *own, enum ending ending, uint32_t code) {
    if (ending != ENDING_NONE)
        gate_move(); // the other threads now wait for the lock
    for (struct thread *thread = process_page.threads; thread; thread = thread->next) {
        if (thread_is_bound(thread))
            hand_over_take_back(thread);
        if (thread != own && thread_is_bound(thread))
            frame_write_foreign(thread);
    }
    session_write_process(ending, code);
}

void all_threads_flush(struct thread *thread) {
    write_own(thread);
    process_lock();
    if (!session_is_late())
        write_the_rest(thread, ENDING_NONE, 0);
    process_unlock();
}

void all_threads_close(struct thread *thread) {
    write_own(thread);
    process_lock();
    write_the_rest(thread, ENDING_CLOSED, 0);
    session_close();
    process_unlock();
}

void all_threads_finish(struct thread *thread, int status) {
    thread->ends_process = true;
    write_own(thread);
    process_lock();
    if (session_serial() && !session_is_late()) {
        process_check_toggle();
        session_begin_exit();
        write_the_rest(thread, ENDING_EXITED, (uint32_t)status & 0xff);
    }
    process_unlock();
}
