"""Slicer's own slice and 3D rendering, into off-screen windows."""

import slicer
import vtk
from vtk.util.numpy_support import vtk_to_numpy

SIZE = 400


class _View:
    def __init__(self, node, managers):
        self.node = node
        self.renderer, self.window = vtk.vtkRenderer(), vtk.vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(SIZE, SIZE)
        self.window.AddRenderer(self.renderer)
        self.interactor = vtk.vtkGenericRenderWindowInteractor()
        self.interactor.SetRenderWindow(self.window)
        self.group = slicer.vtkMRMLDisplayableManagerGroup()
        self.group.SetRenderer(self.renderer)
        for manager in managers:
            manager.SetMRMLApplicationLogic(slicer.app.applicationLogic())
            self.group.AddDisplayableManager(manager)
        self.group.SetMRMLDisplayableNode(node)
        # Displayable managers put off their work during a load, until their view next changes.
        scene = slicer.mrmlScene
        scene.AddObserver(scene.EndBatchProcessEvent, lambda *_: node.Modified(), -10.0)

    def pixels(self):
        """Render, and return the picture as rows of RGB from the top."""
        self.window.Render()
        grab = vtk.vtkWindowToImageFilter()
        grab.SetInput(self.window)
        grab.ReadFrontBufferOff()
        grab.ShouldRerenderOff()
        grab.Update()
        flat = vtk_to_numpy(grab.GetOutput().GetPointData().GetScalars())
        return flat.reshape(SIZE, SIZE, 3)[::-1].astype(int)


class SliceView(_View):
    def __init__(self, name):
        application = slicer.app.applicationLogic()
        self.logic = slicer.vtkMRMLSliceLogic()
        self.logic.SetMRMLApplicationLogic(application)
        self.logic.SetMRMLScene(slicer.mrmlScene)
        node = slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode")
        self.logic.SetSliceNode(node)
        application.GetSliceLogics().AddItem(self.logic)
        managers = [
            slicer.vtkMRMLSegmentationsDisplayableManager2D(),
            slicer.vtkMRMLColorLegendDisplayableManager(),
        ]
        self.mapper, self.actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
        self.mapper.SetColorWindow(255)
        self.mapper.SetColorLevel(127.5)
        self.actor.SetMapper(self.mapper)
        self.actor.GetProperty().SetDisplayLocationToBackground()
        super().__init__(node, managers)
        self.renderer.AddViewProp(self.actor)
        self.logic.ResizeSliceNode(SIZE, SIZE)

    def pixels(self):
        connection = self.logic.GetImageDataConnection()
        self.mapper.SetInputConnection(connection)
        self.actor.SetVisibility(connection is not None)
        return super().pixels()


class ThreeDView(_View):
    def __init__(self):
        node = slicer.mrmlScene.GetSingletonNode("1", "vtkMRMLViewNode")
        super().__init__(node, [slicer.vtkMRMLSegmentationsDisplayableManager3D()])

    def reset(self):
        camera = self.renderer.GetActiveCamera()
        camera.SetFocalPoint(0, 0, 0)
        camera.SetPosition(-400, 200, 200)
        camera.SetViewUp(0, 0, 1)
        self.renderer.ResetCamera()


class LayoutManager:
    """Stands in for qSlicerLayoutManager, over the real layout logic."""

    def __init__(self):
        application = slicer.app.applicationLogic()
        self._layouts = slicer.vtkMRMLLayoutLogic()
        self._layouts.SetMRMLScene(slicer.mrmlScene)
        self.setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView)
        application.SetSliceLogics(vtk.vtkCollection())
        # Tests reach the views here; the module may not.
        self._slices = {name: SliceView(name) for name in ("Red", "Green", "Yellow")}
        self._three_d = ThreeDView()

    @property
    def layout(self):
        return self._layouts.GetLayoutNode().GetViewArrangement()

    def setLayout(self, layout):
        self._layouts.GetLayoutNode().SetViewArrangement(layout)

    def layoutLogic(self):
        return self._layouts

    def mrmlSliceLogics(self):
        return slicer.app.applicationLogic().GetSliceLogics()

    def resetThreeDViews(self):
        self._three_d.reset()
