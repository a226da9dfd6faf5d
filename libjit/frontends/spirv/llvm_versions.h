// What differs between LLVM 15, whose pointers have the types that SPIR needs, and 19 and later.
#pragma once

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>

#include <string>
#include <utility>

namespace kjit::frontends::spirv {

#if LLVM_VERSION_MAJOR == 15

inline constexpr bool has_typed_pointers = true;

inline void prefer_typed_pointers(llvm::LLVMContext& context) { context.setOpaquePointers(false); }
/// Null for a type that is no pointer, or doesn't say what it points to.
inline llvm::Type* pointee_of(llvm::Type* type) {
  return type->isPointerTy() ? type->getNonOpaquePointerElementType() : nullptr;
}
inline llvm::Type* pointer_to(llvm::Type* pointee, unsigned space) {
  return pointee->getPointerTo(space);
}
inline llvm::Type* in_space(llvm::Type* pointer, unsigned space) {
  return pointer_to(pointee_of(pointer), space);
}
inline void move_body(llvm::Function& from, llvm::Function& to) {
  to.getBasicBlockList().splice(to.begin(), from.getBasicBlockList());
}

#else

inline constexpr bool has_typed_pointers = false;

inline void prefer_typed_pointers(llvm::LLVMContext&) {}
inline llvm::Type* pointee_of(llvm::Type*) { return nullptr; }
inline llvm::Type* pointer_to(llvm::Type* pointee, unsigned space) {
  return llvm::PointerType::get(pointee->getContext(), space);
}
inline llvm::Type* in_space(llvm::Type* pointer, unsigned space) {
  return pointer_to(pointer, space);
}
inline void move_body(llvm::Function& from, llvm::Function& to) { to.splice(to.begin(), &from); }

#endif

/// Text before LLVM 21, and a class from then on.
using TargetTriple = std::remove_cvref_t<decltype(std::declval<llvm::Module>().getTargetTriple())>;

}  // namespace kjit::frontends::spirv
