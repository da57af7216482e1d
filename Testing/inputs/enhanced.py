"""Enhanced multi-frame DICOM, laid out as Siemens XA30 lays it out."""

import numpy as np
import pydicom
from inputs.writers import FLIP
from pydicom.dataset import FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, generate_uid

ENHANCED_MR = "1.2.840.10008.5.1.4.1.1.4.1"


def item(**fields):
    dataset = pydicom.Dataset()
    for keyword, value in fields.items():
        setattr(dataset, keyword, value)
    return dataset


def frames(voxels, affine, **changes):
    """One dictionary for each slice of an xyz array, to be changed and given to `enhanced`."""
    lps = FLIP @ affine
    spacing = np.linalg.norm(lps[:3, :2], axis=0)
    common = {"axes": (lps[:3, :2] / spacing).T.ravel(), "spacing": spacing[::-1]}
    common |= {"slope": 1, "echo": 2.4, "part": "MAGNITUDE"}
    return [
        common | {"pixels": voxels[..., z].T, "position": lps[:3] @ [0, 0, z, 1]} | changes
        for z in range(voxels.shape[2])
    ]


def _texts(numbers):
    return [f"{number:.6f}" for number in numbers]


def enhanced(path, frames, series="1.2.3", edit=lambda file: None):
    pixels = np.stack([frame["pixels"] / frame["slope"] for frame in frames]).astype("<u2")
    file = item(
        SOPClassUID=ENHANCED_MR,
        SOPInstanceUID=generate_uid(entropy_srcs=[path.name]),
        SeriesInstanceUID=series,
        Modality="MR",
        ImageType=["ORIGINAL", "PRIMARY", "M", "NONE"],
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        NumberOfFrames=len(frames),
        Rows=pixels.shape[1],
        Columns=pixels.shape[2],
        BitsAllocated=16,
        BitsStored=16,
        HighBit=15,
        PixelRepresentation=0,
        PixelData=pixels.tobytes(),
        SharedFunctionalGroupsSequence=[item()],
        PerFrameFunctionalGroupsSequence=[
            item(
                MREchoSequence=[item(EffectiveEchoTime=frame["echo"])],
                MRImageFrameTypeSequence=[item(ComplexImageComponent=frame["part"])],
                PlanePositionSequence=[item(ImagePositionPatient=_texts(frame["position"]))],
                PlaneOrientationSequence=[item(ImageOrientationPatient=_texts(frame["axes"]))],
                PixelMeasuresSequence=[item(PixelSpacing=_texts(frame["spacing"]))],
                PixelValueTransformationSequence=[
                    item(RescaleSlope=frame["slope"], RescaleIntercept=0, RescaleType="US")
                ],
            )
            for frame in frames
        ],
    )
    file.preamble, file.file_meta = bytes(128), FileMetaDataset()
    file.file_meta.FileMetaInformationGroupLength = 0
    file.file_meta.MediaStorageSOPClassUID = ENHANCED_MR
    file.file_meta.MediaStorageSOPInstanceUID = file.SOPInstanceUID
    file.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    edit(file)
    path.parent.mkdir(parents=True, exist_ok=True)
    file.save_as(path)
    return path
