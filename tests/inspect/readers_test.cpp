// Each sample is cut down from the form in which its compiler writes.
#include "inspect/readers.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"

namespace clconv::inspect {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kAmdAssembly = R"(
helper:                                 ; @helper
	s_setpc_b64 s[30:31]
; Function info:
; NumVgprs: 2
first:                                  ; @first
; %bb.0:
	v_mov_b32_e32 v0, 0
	s_endpgm
	.section	.rodata,"a",@progbits
	.amdhsa_kernel first
		.amdhsa_wavefront_size32 1
	.end_amdhsa_kernel
; Kernel info:
; NumVgprs: 39
; ScratchSize: 272
; LDSByteSize: 1024 bytes/workgroup (compile time only)
; Occupancy: 16
second:                                 ; @second
	s_endpgm
	.section	.rodata,"a",@progbits
	.amdhsa_kernel second
	.end_amdhsa_kernel
; Kernel info:
; NumVgprs: 60
; NumAgprs: 64
; TotalNumVgprs: 124
; ScratchSize: 0
; LDSByteSize: 0 bytes/workgroup (compile time only)
; Occupancy: 4
)";

TEST_CASE("AMD's assembly gives each kernel its own figures and code") {
  const Reports reports = read_amd_assembly(kAmdAssembly);
  REQUIRE(reports.size() == 2);
  const Report &first = reports.at("first"), &second = reports.at("second");
  CHECK(first.registers == 39);
  CHECK(first.private_bytes == 272);
  CHECK(first.local_bytes == 1024);
  CHECK(first.wave_size == 32);
  CHECK(first.machine_code == "\tv_mov_b32_e32 v0, 0\n\ts_endpgm\n");
  CHECK(second.registers == 124);
  CHECK(second.wave_size == 64);
  CHECK(second.machine_code == "\ts_endpgm\n");
}

TEST_CASE("AMD's binary gives the registers, in each of MessagePack's forms") {
  constexpr std::string_view kBinary =
      "\177ELF\0\0one.kd\0two.kd\0"
      "\xa7.symbol\xa6one.kd\xab.vgpr_count\x27\xaf.wavefront_size\x20"
      "\xa7.symbol\xa6two.kd\xab.vgpr_count\xcc\xc0\xaf.wavefront_size\x40"
      "\xa7.symbol\xd9\x20kernel_with_a_rather_long_tag.kd\xab.vgpr_count\xcd\x01\x26"sv;
  CHECK(read_amd_binary(kBinary, "one").registers == 39);
  CHECK(read_amd_binary(kBinary, "one").wave_size == 32);
  CHECK(read_amd_binary(kBinary, "two").registers == 192);
  CHECK(read_amd_binary(kBinary, "kernel_with_a_rather_long_tag").registers == 294);
  CHECK(!read_amd_binary(kBinary, "three").registers);
}

constexpr std::string_view kIntelAssembly = R"(//.kernel first
//.platform DG2
//.thread_config numGRF=256, numAcc=8, numSWSB=16
//.declare V0 (0)  rf=r size=32 (r99.0)
        load.ugm.d32.a64 (16|M0)  r14:2  [r12:4]  // r98
        mad (16|M0)  r20.0<1>:f  -r21.0<1;0>:f  (abs)r22.0<1;0>:f  r14.0<1>:f
        or (16|M0)  r30.0<1>:d  sr0.0<0;1,0>:d  r14.0<1;1,0>:d
)";

TEST_CASE("Intel's figures are those of a wave, and are shared among its lanes") {
  CHECK(intel_kernel_name(kIntelAssembly) == "first");
  const Report older = read_intel_patch_list(kIntelAssembly, R"(
	TotalInlineLocalMemorySize = 1024
	PerThreadScratchSpace = 2048
	PerThreadPrivateMemorySize= 8
	LargestCompiledSIMDSize = 16)");
  CHECK(older.registers == 3);
  CHECK(older.reserved_registers == 128);
  CHECK(older.private_bytes == 136);
  CHECK(older.local_bytes == 1024);
  CHECK(older.wave_size == 16);
  CHECK(older.machine_code.starts_with("        load.ugm"));

  const auto private_bytes = [](const std::string& notes) {
    const char* list = "PerThreadScratchSpace = 2048\nLargestCompiledSIMDSize = 16";
    return read_intel_patch_list(notes + std::string(kIntelAssembly), list).private_bytes;
  };
  CHECK(private_bytes("//.private memory size 1792\n") == 112);
  CHECK(private_bytes("//.spill size 64\n//.private memory size 1792\n") == 116);

  const Report newer = read_intel_zeinfo(core::replace_all(kIntelAssembly, "DG2", "XE2"), R"(kernels:
  - name:            first_of_all
    execution_env:
      simd_size:       32
      slm_size:        64
  - name:            first
    execution_env:
      simd_size:       16
      private_size:    256
      spill_size:      64
kernels_misc_info:
  - name:            first)");
  CHECK(newer.registers == 6);
  CHECK(newer.private_bytes == 20);
  CHECK(newer.local_bytes == 0);
}

constexpr std::string_view kPtxasLog = R"(
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'first' for 'sm_90a'
ptxas info    : Function properties for first
ptxas         .     256 bytes stack frame, 16 bytes spill stores, 24 bytes spill loads
ptxas info    : Used 168 registers, used 1 barriers, 288 bytes cumulative stack size, 221840 bytes smem
ptxas info    : Function properties for helper
    32 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Compiling entry function 'second' for 'sm_89'
ptxas info    : Function properties for second
    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 10 registers, 360 bytes cmem[0])";

TEST_CASE("The logs of NVIDIA's driver and of ptxas are read alike") {
  const Reports reports = read_ptxas_log(kPtxasLog);
  REQUIRE(reports.size() == 2);
  CHECK(reports.at("first").registers == 168);
  CHECK(reports.at("first").private_bytes == 256);
  CHECK(reports.at("first").local_bytes == 221840);
  CHECK(reports.at("second").registers == 10);
  CHECK(reports.at("second").private_bytes == 0);
  CHECK(reports.at("second").local_bytes == 0);
}

TEST_CASE("PTX multiplies by its strongest instruction that is no comment") {
  CHECK(ptx_product("fma.rn.f32 %f1;\n//sm90a wgmma.mma_async.sync {%0};\n{ mma.sync.aligned {%0};") ==
        "mma.sync.aligned");
  CHECK(ptx_product("add.f32 %f1;").empty());
}

TEST_CASE("A kernel's SASS ends where the next section begins") {
  constexpr std::string_view kListing = R"(
//--------------------- .text.first_of_all --------------------------
	.section	.text.first_of_all,"ax",@progbits
.text.first_of_all:
        /*0000*/  NOP ;

//--------------------- .text.first --------------------------
.text.first:
        /*0000*/  EXIT ;
)";
  CHECK(read_sass(kListing, "first_of_all") == "        /*0000*/  NOP ;\n");
  CHECK(read_sass(kListing, "first") == "        /*0000*/  EXIT ;\n");
  CHECK(read_sass(kListing, "second").empty());
}

TEST_CASE("Output that is cut short gives no figure that the whole would not") {
  for (size_t length = 0; length < kPtxasLog.find("168"); ++length) {
    for (const auto& [name, report] : read_ptxas_log(kPtxasLog.substr(0, length))) CHECK(!report.registers);
  }
  CHECK(!read_amd_assembly(kAmdAssembly.substr(0, kAmdAssembly.find("; Kernel info"))).at("first").registers);
  CHECK(!read_intel_patch_list(kIntelAssembly, "").registers);
  CHECK(!read_intel_zeinfo(kIntelAssembly, "kernels:\n  - name: first\n").registers);
}

}  // namespace
}  // namespace clconv::inspect
