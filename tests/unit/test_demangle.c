// From symbols to names. The full names are those that c++filt gives.
#include "libfmt/symbols/demangle.h"
#include "tests/unit/unit.h"

static struct intern_table texts;

static const char *brief(const char *symbol) {
    return demangle_symbol(symbol, &texts).brief;
}

TEST(each_form_of_a_template) {
    struct names names = demangle_symbol("_ZN3app4sortIiEEvPT_St6vectorIS1_SaIS1_EE", &texts);
    assert_string_equal(names.full,
                        "void app::sort<int>(int*, std::vector<int, std::allocator<int> >)");
    assert_string_equal(names.signature,
                        "app::sort<int>(int*, std::vector<int, std::allocator<int> >)");
    assert_string_equal(names.brief, "app::sort");
    assert_string_equal(names.parameters, "(int*, std::vector)");
    assert_true(names.is_template);
}

TEST(operators_keep_their_brackets) {
    assert_string_equal(brief("_ZNK1VltERKS_"), "V::operator<");
    assert_string_equal(brief("_ZN1VlsIiEEbPT_"), "V::operator<<");
    assert_string_equal(brief("_ZN1VIiEptEv"), "V::operator->");
    assert_string_equal(brief("_ZN1VclEi"), "V::operator()");
    assert_string_equal(brief("_ZNK1VcvbEv"), "V::operator bool");
    assert_string_equal(brief("_ZN1VcvPT_IiEEv"), "V::operator cast");
    assert_string_equal(brief("_Znam"), "operator new[]");
}

TEST(what_has_no_name) {
    assert_string_equal(brief("_ZZ4mainENKUliE0_clEi"), "main::{lambda#2}");
    assert_string_equal(brief("_ZZZ4mainENKUlvE_clEvENKUlvE_clEv"), "main::{lambda#1}::{lambda#1}");
    assert_string_equal(brief("_ZZ4mainENUlvE_D2Ev"), "main::{lambda#1}::~{lambda}");
    assert_string_equal(brief("_ZZ4mainENK3$_0clEi"), "main::{lambda$0}");
    assert_string_equal(brief("_ZZZ4mainENK3$_1clEvENKUlvE_clEv"), "main::{lambda$1}::{lambda#1}");
    assert_string_equal(brief("_ZN3app9._anon_852goEv"), "app::{unnamed type}::go");
    assert_string_equal(brief("_ZN12_GLOBAL__N_12goEv"), "(anonymous namespace)::go");
}

TEST(what_compilers_add_is_dropped) {
    assert_string_equal(brief("helper.lto_priv.0"), "helper");
    assert_string_equal(brief("_ZL2goi.__uniq.1234.llvm.5678"), "go");
    assert_string_equal(brief("inner.3"), "inner");
    assert_string_equal(brief("puts@GLIBC_2.2.5"), "puts");
    assert_string_equal(brief("_Z4nameB5cxx11v"), "name");
}

TEST(a_clone_has_the_names_of_its_function) {
    const char *clones[] = {
        ".isra.0",        ".isra.1", ".constprop.0.isra.0", ".constprop.0.lto_priv.1",
        ".specialized.2", ".part.0", ".part.0.isra.0",      ".lto_priv.0.cold",
        ".cold.1"};
    struct names original = demangle_symbol("_ZN3app2goEi.lto_priv.0", &texts);
    assert_false(original.clone || original.is_part);
    struct index_map seen = {0};
    for (uint32_t i = 0; i < COUNT_OF(clones); i++) {
        AUTO_FREE char *symbol = format_text("_ZN3app2goEi%s", clones[i]);
        struct names names = demangle_symbol(symbol, &texts);
        assert_ptr_equal(names.raw, original.raw);
        assert_string_equal(names.full, "app::go(int)");
        assert_true(names.clone && index_map_add(&seen, 0, names.clone, i) == i);
        assert_int_equal(names.is_part, strstr(symbol, ".part") || strstr(symbol, ".cold"));
    }
    index_map_free(&seen);
    assert_string_equal(brief("__solver_MOD_step.constprop.0.isra.0"), "solver::step");
}

TEST(an_openmp_region_is_one_of_its_function) {
    assert_string_equal(brief("main._omp_fn.1"), "main [omp region 1]");
    assert_string_equal(brief("__solver_MOD_step._omp_fn.12"), "solver::step [omp region 12]");
    assert_string_equal(brief("main.omp_outlined"), "main [omp region 0]");
    assert_string_equal(brief("main.omp_outlined.3"), "main [omp region 3]");
    assert_string_equal(brief("main.omp_outlined.omp_outlined.4"), "main [omp region 4]");
    assert_string_equal(brief("main.omp_outlined_debug__.2"), "main [omp region body 2]");
    assert_string_equal(brief(".omp_outlined..7"), "[omp region 7]");
    struct names names = demangle_symbol("_ZN3app2goEi._omp_fn.2.lto_priv.0.cold", &texts);
    assert_string_equal(names.full, "app::go(int) [omp region 2]");
    assert_string_equal(names.raw, "_ZN3app2goEi._omp_fn.2");
    assert_true(names.is_part);
}

TEST(merged_functions_have_all_their_names) {
    struct names names = demangle_symbol("_Z2goi = _Z2gol = stop.isra.0", &texts);
    assert_string_equal(names.brief, "go = stop");
    assert_string_equal(names.full, "go(int) = go(long) = stop");
    assert_string_equal(names.next_merged->next_merged->full, "go(long)");
    assert_null(names.next_merged->next_merged->next_merged->next_merged);
}

TEST(rust_and_fortran) {
    assert_string_equal(brief("_ZN4core3fmt5write17h0123456789abcdefE"), "core::fmt::write");
    assert_string_equal(brief("_RINvCs1234_5crate4sortlEB2_"), "crate::sort");
    assert_string_equal(brief("_ZN51_$LT$app..Row$LT$T$GT$$u20$as$u20$core..Display$GT$3fmt"
                              "17h0123456789abcdefE"),
                        "<app::Row as core::Display>::fmt");
    assert_string_equal(brief("__solver_MOD_step"), "solver::step");
    assert_string_equal(demangle_symbol("__solver_MOD_step", &texts).full, "__solver_MOD_step");
}

TEST(what_is_not_mangled_stays) {
    const char *symbols[] = {"i", "f", "_Z", "_ZN3app", "_R", "__MOD_", "_start", ".1", "@"};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        assert_string_equal(brief(symbols[i]), symbols[i]);
}

static char *repeated(const char *start, const char *piece, size_t count, const char *end) {
    char *text = allocate_zeroed(strlen(start) + count * strlen(piece) + strlen(end) + 1, 1);
    char *at = stpcpy(text, start);
    while (count--)
        at = stpcpy(at, piece);
    stpcpy(at, end);
    return text;
}

TEST(long_symbols_are_demangled_and_endless_ones_keep_their_name) {
    AUTO_FREE char *type = repeated("1000", "t", 1000, "");
    AUTO_FREE char *wide = repeated("_Z1f", type, 500, "");
    assert_int_equal(strlen(demangle_symbol(wide, &texts).full), 1 + 500 * (1000 + 2));
    for (size_t depth = 1500; depth < 1000000; depth *= 3) {
        AUTO_FREE char *deep = repeated("_Z1f", "P", depth, "i");
        struct names names = demangle_symbol(deep, &texts);
        assert_string_equal(names.full, "f(...)");
        assert_true(names.is_unreadable);
        AUTO_FREE char *nested = repeated("_Z1f", "1AI", depth, "");
        assert_string_equal(brief(nested), nested);
    }
    // Each parameter is A<B, B> of the one before, so the text doubles 34 times.
    char doubling[1024] = "_Z1f1AIiiE", *at = doubling + strlen(doubling);
    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *id; id++)
        at = mempcpy(at, (char[]){'S', '_', 'I', 'S', *id, '_', 'S', *id, '_', 'E'}, 10);
    assert_string_equal(brief(doubling), "f");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_of_a_template),
        cmocka_unit_test(operators_keep_their_brackets),
        cmocka_unit_test(what_has_no_name),
        cmocka_unit_test(what_compilers_add_is_dropped),
        cmocka_unit_test(rust_and_fortran),
        cmocka_unit_test(what_is_not_mangled_stays),
        cmocka_unit_test(long_symbols_are_demangled_and_endless_ones_keep_their_name),
        cmocka_unit_test(a_clone_has_the_names_of_its_function),
        cmocka_unit_test(an_openmp_region_is_one_of_its_function),
        cmocka_unit_test(merged_functions_have_all_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
