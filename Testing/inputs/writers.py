"""Files as other programs write them. Arrays here are xyz, and affines RAS, as in nibabel."""

import gzip

import nibabel as nib
import numpy as np
import SimpleITK as sitk

FLIP = np.diag([-1.0, -1, 1, 1])


def voxels_and_affine(image):
    affine = np.eye(4)
    affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    affine[:3, 3] = image.GetOrigin()
    return sitk.GetArrayFromImage(image).T, FLIP @ affine


def itk_image(voxels, affine):
    lps = FLIP @ affine
    spacing = np.linalg.norm(lps[:3, :3], axis=0)
    image = sitk.GetImageFromArray(voxels.T, isVector=False)
    image.SetSpacing(spacing)
    image.SetDirection((lps[:3, :3] / spacing).ravel())
    image.SetOrigin(lps[:3, 3])
    return image


def nifti(path, voxels, affine, kind=nib.Nifti1Image, **fields):
    """`fields` are written into the header as they are, past nibabel's checks."""
    image = kind(voxels, affine, dtype=voxels.dtype)
    content = image.to_bytes()
    size = image.header.sizeof_hdr
    header = kind.header_class(content[:size])
    for key, value in fields.items():
        header[key] = value
    content = header.binaryblock + content[size:]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content, 1) if path.suffix.lower() == ".gz" else content)
    return path


def through_itk(path, voxels, affine, compress=False):
    """Renamed afterwards, because ITK writes only lower-case extensions."""
    plain = path.with_name(f"plain{path.suffix.lower()}")
    sitk.WriteImage(itk_image(voxels, affine), plain, compress)
    return plain.replace(path)


def dicom(folder, voxels, affine, series=1, description="T1", slopes=(1,), compressor=""):
    """One file a slice, named out of order and with no extension."""
    folder.mkdir(parents=True, exist_ok=True)
    image = itk_image(voxels.astype(np.float32 if len(slopes) > 1 else np.int16), affine)
    axes = np.reshape(image.GetDirection(), (3, 3)).T
    writer = sitk.ImageFileWriter()
    writer.SetImageIO("GDCMImageIO")
    writer.KeepOriginalImageUIDOn()
    writer.SetUseCompression(bool(compressor))
    writer.SetCompressor(compressor)
    for z in range(image.GetDepth()):
        plane = image[:, :, z]
        tags = {
            "0008|0060": "MR",
            "0008|0016": "1.2.840.10008.5.1.4.1.1.4",
            "0008|103e": description,
            "0010|0010": "Doe^Jane",
            "0020|000d": "1.2.826.0.1.3680043.2.1125.1",
            "0020|000e": f"1.2.826.0.1.3680043.2.1125.1.{series}",
            "0020|0032": "\\".join(
                f"{v:.4f}" for v in image.TransformIndexToPhysicalPoint((0, 0, z))
            ),
            "0020|0037": "\\".join(f"{v:.7f}" for v in axes[:2].ravel()),
        }
        if len(slopes) > 1:
            tags |= {"0028|1053": str(slopes[z % len(slopes)]), "0028|1052": "0"}
            tags |= {"0028|0100": "16", "0028|0101": "16", "0028|0102": "15", "0028|0103": "1"}
        for tag, value in tags.items():
            plane.SetMetaData(tag, value)
        writer.SetFileName(str(folder / f"IM{series}{z * 7919 % 1009:04}"))
        writer.Execute(plane)
    return folder


def segmentation(path, like, segments):
    """A Slicer .seg.nrrd from (name, layer, label value, zyx region) tuples."""
    depth = 1 + max(layer for _, layer, _, _ in segments)
    layers = np.zeros((*like.GetSize()[::-1], depth), np.uint8)
    for _, layer, value, region in segments:
        layers[region, layer] = value
    image = sitk.GetImageFromArray(layers if depth > 1 else layers[..., 0])
    image.CopyInformation(like)
    for index, (name, layer, value, _) in enumerate(segments):
        for key, text in (("Name", name), ("Layer", layer), ("LabelValue", value)):
            image.SetMetaData(f"Segment{index}_{key}", str(text))
    sitk.WriteImage(image, path, True)
    return path
