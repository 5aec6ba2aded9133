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
    assert_string_equal(brief("main._omp_fn.1"), "main._omp_fn.1");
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

TEST(long_names_are_demangled_and_endless_ones_are_not) {
    AUTO_FREE char *wide = repeated("_Z1f", "20a_rather_long_struct", 500, "");
    assert_string_equal(brief(wide), "f");
    for (size_t depth = 16000; depth < 100000; depth *= 2) {
        AUTO_FREE char *deep = repeated("_Z1f", "P", depth, "i");
        assert_string_equal(brief(deep), deep);
    }
    // Each parameter is A<B, B> of the one before, so the text doubles 34 times.
    char doubling[1024] = "_Z1f1AIiiE", *at = doubling + strlen(doubling);
    for (const char *id = "0123456789ABCDEFGHIJKLMNOPQRSTUVWX"; *id; id++)
        at = mempcpy(at, (char[]){'S', '_', 'I', 'S', *id, '_', 'S', *id, '_', 'E'}, 10);
    assert_string_equal(brief(doubling), doubling);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_of_a_template),
        cmocka_unit_test(operators_keep_their_brackets),
        cmocka_unit_test(what_has_no_name),
        cmocka_unit_test(what_compilers_add_is_dropped),
        cmocka_unit_test(rust_and_fortran),
        cmocka_unit_test(what_is_not_mangled_stays),
        cmocka_unit_test(long_names_are_demangled_and_endless_ones_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
