!> The type of an argument that takes any. ifx has a file of its own for this.
module slabio_elements
  use slabio_descriptors, only: described_element, element_kind
  implicit none (type, external)
  private
  public :: element_of

contains

  type(element_kind) function element_of(array) result(element)
    type(*), intent(in) :: array(..)
    type(element_kind) :: logicals
    element = described_element(array)
    logicals = described_element(.true.)
    element%is_logical = element%descriptor_type == logicals%descriptor_type
  end function

end module
